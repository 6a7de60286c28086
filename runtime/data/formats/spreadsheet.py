"""Excel and OpenDocument workbooks. Cells are read as text, as a CSV file would hold them."""

from io import BytesIO
from pathlib import Path

from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.formats.grid import Line, header_index, top_of, usual_names, with_rows
from genc.runtime.data.table import Table
from genc.runtime.files import read_bytes


def read_spreadsheet(path: Path, at: Location | None) -> Table:
    """The visible sheet that is filled. Of several, the one whose columns have usual names."""
    sheets = _sheets(path, at)
    named = [name for name, lines in sheets.items() if _has_usual_header(lines)]
    chosen = named or list(sheets)
    if len(chosen) > 1:
        message = f"{path} has data in the sheets " + ", ".join(f"`{name}`" for name in chosen)
        raise error("ambiguous-sheet", message, at, "save each as its own file, or hide the others")
    return with_rows(Table(str(path), [], separator=","), sheets[chosen[0]] if chosen else [])


def _sheets(path: Path, at: Location | None) -> dict[str, list[Line]]:
    import python_calamine as calamine

    sheets = {}
    try:
        book = calamine.CalamineWorkbook.from_filelike(BytesIO(read_bytes(path, at)))
        for about in book.sheets_metadata:
            visible = about.visible == calamine.SheetVisibleEnum.Visible
            if not visible or about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            if (sheet := book.get_sheet_by_name(about.name, load_merged_cells=False)).start:
                rows = enumerate(sheet.to_python(), sheet.start[0] + 1)
                sheets[about.name] = [(n, [_text(cell) for cell in cells]) for n, cells in rows]
    except calamine.CalamineError as problem:
        message = f"cannot read {path} as a workbook: {problem}"
        raise error("unreadable-file", message, at, "save it again, without a password") from None
    return sheets


def _has_usual_header(lines: list[Line]) -> bool:
    top = top_of(iter(lines))
    return bool(top and usual_names(top[header_index(top)][1]))


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float():
            return f"{cell:.15g}"  # The digits that a spreadsheet shows; 3.0 is `3`.
    return str(cell)
