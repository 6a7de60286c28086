"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, islice, zip_longest
from typing import BinaryIO

from msgspec import json

from genc.compiler.example import Example
from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Source
from genc.runtime.data.cells import guard, unguard
from genc.runtime.data.formats.jsonl import as_text
from genc.runtime.data.table import Row, Table, by_line

Line = tuple[int, list[str]]
"""A row's cells after the number of the line where it starts."""

_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=.?"?\s*', re.IGNORECASE)
_LOOKAHEAD = 50


def read_csv(source: Source) -> Table:
    return _read(source, max(_SEPARATORS, key=lambda separator: _fit(source, separator)))


def read_tsv(source: Source) -> Table:
    return _read(source, "\t")


def write_csv(blocks: Iterable[Sequence[Example]], out: BinaryIO) -> None:
    out.write(b"text,target,spans\r\n")
    for block in blocks:
        buffer = io.StringIO()
        csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(map(_cells, block))
        out.write(buffer.getvalue().encode())


def _cells(example: Example) -> tuple[str, str, str]:
    spans = json.encode(example.spans).decode() if example.spans else ""
    return guard(example.text), guard(as_text(example.target)), spans


def _read(source: Source, separator: str) -> Table:
    lines = _from_header(_split(source, separator))
    if not lines:
        return Table(source.name, [])
    header = _header(source, lines[0])
    rows = {line[0]: _row(source, header, line) for line in lines[1:]}
    return by_line(source, rows, separator)


def _fit(source: Source, separator: str) -> tuple[int, int]:
    """How many of the first rows a separator cuts into equally many cells, and into how many."""
    widths = Counter[int]()
    with suppress(GencError):
        for _, cells in islice(_parse(source, separator), _LOOKAHEAD):
            widths[len(cells)] += 1
    return max(((n, width) for width, n in widths.items() if n > 1 and width > 1), default=(0, 0))


def _split(source: Source, separator: str) -> list[Line]:
    """The rows that are not empty, each up to its last filled cell."""
    try:
        lines = list(_parse(source, separator))
    except GencError:
        if separator != "\t":
            raise
        # Spreadsheets quote the cells of a TSV file; to most scripts a quote is a plain character.
        lines = list(_parse(source, separator, quoted=False))
    for _, cells in lines:
        while cells and not cells[-1].strip():
            cells.pop()
    return [line for line in lines if line[1]]


def _parse(source: Source, separator: str, quoted: bool = True) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), len(source.text)))
    reader = csv.reader(
        io.StringIO(source.text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if cells and not _SEPARATOR_HINT.fullmatch(source.lines[line - 1]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        message = "a quoted cell in this row does not end where its quotes do"
        fix = 'put the whole cell in quotes, and double each quote inside it: "a ""b"" c"'
        raise error("bad-csv", message, source.whole_line(line), fix) from None


def _from_header(lines: list[Line]) -> list[Line]:
    """Drops a title: rows of one cell above a table that is wider."""
    table = list(dropwhile(lambda line: len(line[1]) == 1, lines))
    wide = sum(len(cells) > 1 for _, cells in table)
    return table if wide > 1 and 2 * wide >= len(table) else lines


def _header(source: Source, line: Line) -> list[str]:
    names = [cell.strip() for cell in line[1]]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            fix = "give each column its own name, in the first row"
            at = source.whole_line(line[0])
            raise error("duplicate-column", f"{count} columns are called `{name}`", at, fix)
    return names


def _row(source: Source, header: list[str], line: Line) -> Row:
    number, cells = line
    if len(cells) > len(header):
        message = f"this row has {len(cells)} cells, but the header names {len(header)}"
        fix = "put a cell that holds the separator in double quotes"
        raise error("bad-csv", message, source.whole_line(number), fix)
    return {name: unguard(cell) for name, cell in zip_longest(header, cells, fillvalue="") if name}
