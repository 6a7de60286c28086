"""What every data format is read into."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Source

Row = dict[str, Any]
"""A blank row has no keys."""

UNLABELLED = "\0unlabelled"
"""The key that marks a row which nobody has labelled yet."""

TEXT_COLUMNS = (
    "text sentence utterance query question input prompt content message review body data".split()
)
"""What data files call the text."""


class BadRow(Exception):
    """A mistake whose place is not known yet. Its arguments are a code, a message and a fix."""


@frozen
class Table:
    """A file's records, and where each stands in it."""

    name: str
    rows: Sequence[Row]
    source: Source | None = None
    lines: Sequence[int] = ()
    """The line on which each row starts. Without a source, its number, if not its position."""
    separator: str | None = None
    """That of a CSV or TSV file, in which every value is text."""
    unit: str = "row"
    """What `lines` count, for messages."""
    class_columns: frozenset[str] = frozenset()
    """The columns in which no value means that nobody has labelled the row yet."""

    def where(self, keep: Callable[[Row], object]) -> "Table":
        """Some of the rows, which keep their places."""
        if all(map(keep, self.rows)):
            return self
        kept = [index for index, row in enumerate(self.rows) if keep(row)]
        lines = [self.line(index) for index in kept]
        return evolve(self, rows=[self.rows[index] for index in kept], lines=lines)

    def line(self, index: int) -> int:
        return self.lines[index] if self.lines else index + 1

    def error(self, index: int, code: str, message: str, fix: str | None = None) -> GencError:
        """A mistake in one row."""
        return self.error_at(self.line(index), code, message, fix)

    def error_at(self, line: int, code: str, message: str, fix: str | None = None) -> GencError:
        if self.source is None:
            return error(code, f"{self.name}, {self.unit} {line}: {message}", fix=fix)
        return error(code, message, self.source.whole_line(line), fix)


def by_line(source: Source, rows: Mapping[int, Row], separator: str | None = None) -> Table:
    """A table from rows keyed by the line on which they start."""
    return Table(source.name, list(rows.values()), source, list(rows), separator)
