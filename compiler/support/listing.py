"""Compiled Python code that knows which place in the spec each of its lines comes from."""

import re
from collections.abc import Sequence
from types import CodeType

from attrs import field, frozen

from genc.dsl.diagnostics import error
from genc.dsl.source import Location

_MARK = re.compile(r"#(\d+)$")


@frozen(eq=False)
class Listing:
    source: str = field(repr=False)
    places: Sequence[Location] = field(repr=False)
    """What each mark in the source stands for; see `ir.mark`."""
    code: CodeType

    def place(self, line: int) -> Location | None:
        return _place(self.source, self.places, line)


def compile_listing(
    source: str, mode: str, name: str, places: Sequence[Location], at: Location
) -> Listing:
    try:
        return Listing(source, places, compile(source, f"<genc {name}>", mode))
    except (SyntaxError, RecursionError, MemoryError) as refusal:
        place = _place(source, places, getattr(refusal, "lineno", None) or 0) or at
        fix = "move the inner part to a definition of its own"
        raise error("too-nested", "this is nested too deeply to compile", place, fix) from None


def _place(source: str, places: Sequence[Location], line: int) -> Location | None:
    earlier = source.split("\n")[: max(line - 1, 0)]
    mark = next(filter(None, map(_MARK.search, reversed(earlier))), None)
    return places[int(mark[1])] if mark else None
