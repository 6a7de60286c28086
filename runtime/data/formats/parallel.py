"""Texts in `seq.in`, with their tags in `seq.out` and their labels in `label`, line by line."""

from pathlib import Path

from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.runtime.data.table import Row, Table, by_line
from genc.runtime.files import read_source

_COLUMNS = {"seq.out": "tags", "label": "target"}


def read_parallel(path: Path, at: Location | None) -> Table:
    source = read_source(path, at)
    rows: list[Row] = [{"text": text.strip()} for text in source.text.rstrip().split("\n")]
    for name, column in _COLUMNS.items():
        if (beside := path.with_name(name)).is_file():
            lines = read_source(beside, at).text.rstrip().split("\n")
            if len(lines) != len(rows):
                message = f"`{beside}` has {len(lines):,} lines, but `{path}` has {len(rows):,}"
                raise error("bad-row", message, at, "give each text its line in both")
            for row, line in zip(rows, lines, strict=True):
                row[column] = line.strip()
    return by_line(source, {n: row if any(row.values()) else {} for n, row in enumerate(rows, 1)})
