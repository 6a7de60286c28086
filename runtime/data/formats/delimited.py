"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO, Literal

from msgspec import json

from genc.compiler.example import Example
from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Source
from genc.runtime.data.cells import guard, unguard
from genc.runtime.data.formats.grid import LOOKAHEAD, Line, top_of, usual_names, width, with_rows
from genc.runtime.data.formats.jsonl import as_text
from genc.runtime.data.table import Row, Table
from genc.runtime.tasks.prediction import Prediction

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_SEPARATOR_HINT = re.compile(r'"?sep=.?"?\s*', re.IGNORECASE)
_COLUMNS = ("text", "target", "spans")
# Other programs quote the header as they quote the rows. genc quotes every row, but no header.
_WRITTEN_BY_GENC = re.compile(r'(?:.*,)?text,target,spans(?:,confidence)?\n"(?:[^"]|"")*+","')


def read_csv(source: Source) -> Table:
    separator = max(_SEPARATORS, key=lambda separator: _fit(source, separator))
    return _read(source, _NO_SEPARATOR if _has_one_column(source, separator) else separator)


def read_tsv(source: Source) -> Table:
    """A spreadsheet may have saved it with another separator."""
    if "\t" not in source.text and any(mark in source.lines[0] for mark in _SEPARATORS):
        return read_csv(source)
    return _read(source, "\t")


def write_csv(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    """The first block decides the columns."""
    blocks = iter(blocks)
    first = next(blocks, ())
    names = _names([each for each in first if isinstance(each, Prediction)])
    out.write(_quoted([[guard(name) for name in names]], csv.QUOTE_MINIMAL))
    for block in chain([first], blocks):
        if block and isinstance(block[0], Prediction):
            out.write(_quoted(_record_cells(each.record(), names) for each in block))
        else:
            out.write(_quoted(map(_cells, block)))


def _names(predictions: Sequence[Prediction]) -> list[str]:
    others = {name: None for each in predictions for name in each.columns or ()}
    # Blank rows say nothing about whether the model gives a confidence.
    sure = any(each.confidence is not None for each in predictions)
    unknown = predictions and not any(each.text.strip() for each in predictions)
    return [*others, *_COLUMNS, *(["confidence"] if sure or unknown else [])]


def _quoted(rows: Iterable[Sequence[str]], quoting: Literal[0, 1] = csv.QUOTE_ALL) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, quoting=quoting).writerows(rows)
    return buffer.getvalue().encode()


def _cells(example: Example) -> tuple[str, str, str]:
    spans = json.encode(example.spans).decode() if example.spans else ""
    return guard(example.text), guard(as_text(example.target)), spans


def _record_cells(record: Row, names: Sequence[str]) -> list[str]:
    if late := next((name for name in record if name not in names), None):
        message = f"the column `{late}` first appears after the CSV header was written"
        raise error("unwritable", message, fix="give the input as a file, or use jsonl")
    record["spans"] = record["spans"] or None
    return [guard(as_text(record.get(name))) for name in names]


def _read(source: Source, separator: str) -> Table:
    lines = _parse(source, separator, quoted=separator != "\t" or _quotes_cells(source))
    if _WRITTEN_BY_GENC.match(source.text):
        lines = ((number, [unguard(cell) for cell in cells]) for number, cells in lines)
    return with_rows(Table(source.name, [], source, separator=separator), lines)


def _fit(source: Source, separator: str) -> tuple[int, int]:
    """How many of the first rows a separator cuts into equally many cells, and into how many."""
    widths = Counter[int]()
    with suppress(GencError):
        for _, cells in islice((line for line in _parse(source, separator) if line[1]), LOOKAHEAD):
            widths[len(cells)] += 1
    return max(((n, width) for width, n in widths.items() if n > 1 and width > 1), default=(0, 0))


def _has_one_column(source: Source, separator: str) -> bool:
    """Whether a first row of one cell is the header, above texts that hold the separator.

    Otherwise it is a title, or the file is ambiguous.
    """
    top = [line for line in top_of(_parse(source, separator)) if width(line[1])]
    start = next((index for index, (_, cells) in enumerate(top) if len(cells) > 1), 0)
    if start == 0 or separator == "\t":
        return False
    number, header = top[start]
    if usual_names(top[0][1]) or not top[start + 1 :]:
        return usual_names(header) < 2
    even = sum(len(cells) == len(header) for _, cells in top[start:]) / len(top[start:])
    like_prose = f"{separator} " in source.lines[number - 1]
    set_apart = number > 1 and not source.lines[number - 2].strip()
    if usual_names(header) or set_apart or (even > 0.75 and not like_prose):
        return False
    if even < 1:
        return True
    message = "this row could be a header below a title, or a text in a file of one column"
    fix = f"delete the title, or put each text that holds `{separator}` in double quotes"
    raise error("bad-csv", message, source.whole_line(number), fix)


def _quotes_cells(source: Source) -> bool:
    """Spreadsheets quote the cells of a TSV file; to most scripts a quote is a plain character.

    It is plain where quotes do not enclose whole cells, or would join lines that are whole rows.
    """
    if '"' not in source.text:
        return False
    try:
        for number, cells in _parse(source, "\t"):
            if breaks := sum(cell.count("\n") for cell in cells):
                joined = filter(None, source.lines[number - 1 : number + breaks])
                tabs = {line.count("\t") for line in joined}
                if len(tabs) == 1 and tabs != {0} and any("\t" in cell for cell in cells):
                    return False
    except GencError:
        return False
    return True


def _parse(source: Source, separator: str, quoted: bool = True) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source.text)))
    last = len(source.lines)
    while last and not source.lines[last - 1]:
        last -= 1
    reader = csv.reader(
        (f"{line}\n" for line in islice(source.lines, last)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if line > 2 or not _SEPARATOR_HINT.fullmatch(source.lines[line - 1]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        message = "a quoted cell in this row does not end where its quotes do"
        fix = 'put the whole cell in quotes, and double each quote inside it: "a ""b"" c"'
        raise error("bad-csv", message, source.whole_line(line), fix) from None
