"""Opening a data file by its suffix, and the `rows` built-in."""

from collections.abc import Callable
from pathlib import Path

from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.data.cells import column_values
from genc.runtime.data.formats.conll import read_conll
from genc.runtime.data.formats.delimited import read_csv, read_tsv
from genc.runtime.data.formats.jsonl import read_json
from genc.runtime.data.formats.parquet import read_parquet
from genc.runtime.data.table import Row, Table
from genc.runtime.files import read_source, unfenced

_TEXT_READERS: dict[str, Callable[[Source], Table]] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], read_json),
    **dict.fromkeys([".conll", ".bio", ".iob", ".txt"], read_conll),
    ".csv": read_csv,
    ".tsv": read_tsv,
}


def read_table(path: Path, at: Location | None = None) -> Table:
    """`at` is where the file was named, to blame if it cannot be opened."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return read_parquet(path, at)
    if suffix not in _TEXT_READERS:
        fix = "save it as .jsonl, .json, .csv, .tsv, .parquet or .conll"
        raise error("unknown-format", f"cannot tell the format of {path} from its name", at, fix)
    return _TEXT_READERS[suffix](unfenced(read_source(path, at)))


def read_rows(path: Path, at: Location | None = None) -> list[Row]:
    """A file's records. In CSV and TSV, columns of numbers or truth values are converted."""
    table = read_table(path, at)
    if table.separator is None or not table.rows:
        return list(table.rows)
    names = list(table.rows[0])
    columns = [column_values([row[name] for row in table.rows], table.separator) for name in names]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]
