"""Reads a stretch of source from left to right."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from attrs import define

from genc.dsl.diagnostics import GencError, error
from genc.dsl.source import Location, Source

# One level of the original may take several of ours, which stop at `limits.NESTING`.
NESTING = 12


@define
class Cursor:
    source: Source
    position: int
    end: int
    _depth: int = 0

    @classmethod
    def over(cls, at: Location) -> "Cursor":
        return cls(at.source, at.start, at.end)

    @property
    def done(self) -> bool:
        return self.position >= self.end

    def peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.source.text, self.position, self.end)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.position = found.end()
        return found

    def expect(self, pattern: str, what: str, fix: str | None = None) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise self.unexpected(what, fix)

    def unexpected(self, what: str, fix: str | None = None) -> GencError:
        start = self.position
        found = self.take(r"\w+|\S")
        seen = f"`{found[0]}`" if found else "nothing"
        return error("import-syntax", f"expected {what}, found {seen}", self.since(start), fix)

    def since(self, start: int) -> Location:
        return Location(self.source, start, self.position)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > NESTING:
            raise too_nested(self.since(self.position - 1))
        yield
        self._depth -= 1


def too_nested(at: Location) -> GencError:
    message = f"this is nested more than {NESTING} deep"
    return error("too-nested", message, at, "move the inner part to a rule of its own")


def unsupported(construct: str, at: Location, fix: str) -> GencError:
    return error("import-unsupported", f"{construct} cannot be converted", at, fix)
