"""Opening a data file by its suffix, and the `rows` built-in."""

from collections.abc import Callable
from pathlib import Path

from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.data.cells import column_values
from genc.runtime.data.folders import Paths, files_in
from genc.runtime.data.formats.conll import read_conll
from genc.runtime.data.formats.delimited import read_csv, read_tsv
from genc.runtime.data.formats.jsonl import read_json
from genc.runtime.data.formats.parallel import read_parallel
from genc.runtime.data.formats.parquet import read_parquet
from genc.runtime.data.formats.rasa import read_rasa
from genc.runtime.data.formats.spreadsheet import read_spreadsheet
from genc.runtime.data.table import Row, Table
from genc.runtime.files import read_bytes, read_source, unfenced

_Reader = Callable[[Path, Location | None], Table]


def _of_text(read: Callable[[Source], Table]) -> _Reader:
    return lambda path, at: read(unfenced(read_source(path, at)))


_READERS: dict[str, _Reader] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _of_text(read_json)),
    **dict.fromkeys([".conll", ".bio", ".iob", ".iob2", ".txt"], _of_text(read_conll)),
    ".csv": _of_text(read_csv),
    ".tsv": _of_text(read_tsv),
    ".parquet": read_parquet,
    **dict.fromkeys([".yml", ".yaml"], _of_text(read_rasa)),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_spreadsheet),
}


def data_files(paths: Paths, at: Location | None = None) -> list[Path]:
    """The files to read for one path or several, each a file or a folder."""
    return files_in(paths, _READERS, at)


def read_table(path: Path, at: Location | None = None) -> Table:
    """A file's rows, blank ones too. `at` is where the file was named."""
    read = read_parallel if path.name == "seq.in" else _READERS.get(path.suffix.lower())
    if read is None:
        read_bytes(path, at)  # If it is missing, that matters more.
        fix = "save it as .jsonl, .json, .csv, .tsv, .xlsx, .parquet, .conll or Rasa's .yml"
        raise error("unknown-format", f"cannot tell the format of {path} from its name", at, fix)
    return read(path, at)


def read_rows(path: Path, at: Location | None = None) -> list[Row]:
    """A file's records. Where all is text, as in CSV, columns of numbers are converted."""
    table = read_table(path, at).where(bool)
    if table.separator is None or not table.rows:
        return list(table.rows)
    names = list(table.rows[0])
    columns = [column_values([row[name] for row in table.rows], table.separator) for name in names]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]
