"""Source text and places in it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from attrs import field, frozen


def locate(path: Path, base: Path) -> Path:
    """The way to a path that was typed in the folder `base`. There it stays as it was typed."""
    return path if base == Path.cwd() else base / path


@frozen(eq=False)
class Source:
    """A file's text. `name` is its path as the user would type it."""

    name: str
    text: str = field(repr=False)
    base: Path = field(factory=Path.cwd, repr=False)
    """The working folder in which `name` was typed."""

    @property
    def folder(self) -> Path:
        """The way to the file's folder from the current working folder."""
        return locate(Path(self.name).parent, self.base)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def whole_line(self, line: int) -> "Location":
        start = self.line_starts[line - 1]
        return Location(self, start, start + len(self.lines[line - 1]))


@frozen
class Location:
    """A stretch of a source, in code points, end excluded."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        return self.source.position(self.start)[1]

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"
