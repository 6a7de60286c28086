"""What every data format is read into."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Source

Row = dict[str, Any]


@frozen
class Table:
    """A file's records, and where each stands in it."""

    name: str
    rows: Sequence[Row]
    source: Source | None = None
    lines: Sequence[int] = ()
    """The line on which each row starts, in the formats that have lines."""
    separator: str | None = None
    """That of a CSV or TSV file, in which every value is text."""

    def error(self, index: int, code: str, message: str, fix: str | None = None) -> GencError:
        """A mistake in one row."""
        if self.source is None:
            return error(code, f"{self.name}, row {index + 1}: {message}", fix=fix)
        return error(code, message, self.source.whole_line(self.lines[index]), fix)


def by_line(source: Source, rows: Mapping[int, Row], separator: str | None = None) -> Table:
    """A table from rows keyed by the line on which they start."""
    return Table(source.name, list(rows.values()), source, list(rows), separator)
