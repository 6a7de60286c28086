"""From rows of cells, as CSV files and spreadsheets have them, to records under a header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from attrs import evolve

from genc.runtime.data.table import TEXT_COLUMNS, Row, Table
from genc.runtime.tasks.labels import LABEL_COLUMNS

Line = tuple[int, list[str]]
"""A row's cells after the number of the line where it starts."""

LOOKAHEAD = 50

_USUAL_NAMES = {*TEXT_COLUMNS, *LABEL_COLUMNS, "target", "spans", "id"}


def with_rows(table: Table, lines: Iterable[Line]) -> Table:
    """Fills an empty table, which says where the lines are from."""
    lines = iter(lines)
    top = top_of(lines)
    if not top:
        return table
    number, cells = top[start := header_index(top)]
    header = _header(table, number, cells)
    rows, numbers = [], []
    for number, cells in chain(top[start + 1 :], lines):
        rows.append(_row(table, header, number, cells))
        numbers.append(number)
    return evolve(table, rows=rows, lines=numbers)


def top_of(lines: Iterator[Line]) -> list[Line]:
    """The first rows, from the first one that is not blank."""
    first = next((line for line in lines if width(line[1])), None)
    return [first, *islice(lines, LOOKAHEAD)] if first else []


def header_index(top: Sequence[Line]) -> int:
    """What stands above the header is a title: narrower rows, without a column's usual name."""
    widths = [width(cells) for _, cells in top]
    for index, (_, cells) in enumerate(top[:10]):
        if usual_names(cells) > (index > 0) and widths[index] >= max(widths[:index], default=0):
            return index
    start = next((index for index, count in enumerate(widths) if count > 1), 0)
    below = [count for count in widths[start:] if count]
    wide = sum(count > 1 for count in below)
    return start if wide > 1 and 2 * wide >= len(below) else 0


def usual_names(cells: Iterable[str]) -> int:
    return len({cell.strip().casefold() for cell in cells} & _USUAL_NAMES)


def width(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def _header(table: Table, number: int, cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells[: width(cells)]]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            fix = "give each column its own name, in the first row"
            message = f"{count} columns are called `{name}`"
            raise table.error_at(number, "duplicate-column", message, fix)
    return names


def _row(table: Table, header: list[str], number: int, cells: list[str]) -> Row:
    count = width(cells)
    if count > len(header):
        message = f"this row has {count} cells, but the header names {len(header)}"
        fix = "put a cell that holds the separator in double quotes"
        raise table.error_at(
            number, "bad-csv", message, fix if table.source else "name each column"
        )
    if not count:
        return {}
    row = dict(zip_longest(header, cells[:count], fillvalue=""))
    row.pop("", None)
    return row
