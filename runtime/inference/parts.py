"""A grammar as the parser sees it: parts that each make some of a text.

A part is a small automaton. Each of its moves takes some steps of a trace, reads a string or
another part, and leads to a new state.
"""

import re
from bisect import bisect
from collections.abc import Hashable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from attrs import define, field, frozen

from genc.compiler.example import Uniform
from genc.compiler.sites import Site
from genc.compiler.support.spans import Wording, fill
from genc.dsl.diagnostics import Diagnostic
from genc.runtime.inference.draws import Draws

BEGUN, DONE = "begun", "done"
"""The first and the last state of every part."""

_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_NOTHING: Wording = ("", ())
_SOMETHING: Wording = ("x", ())


class Must(Enum):
    BE_EMPTY = 1
    HAVE_TEXT = 2


class Move(NamedTuple):
    reads: "Part | str"
    then: Hashable
    draws: Draws = ()
    is_spaced: bool = False
    """Whether the spacing rules join what it reads to the part's text so far."""
    must: Must | None = None


class Part:
    site: Site | None = None
    """The site at which it chooses what to read."""

    @property
    def children(self) -> Sequence["Part | str"]:
        return ()

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        """`last` is the last character that this part has made, if any."""
        yield from ()


class Terminal(Part):
    """One of many strings, which are looked up in the text instead of being tried in turn."""

    def matches(self, text: str, start: int) -> Iterator[Move]:
        raise NotImplementedError

    @property
    def initials(self) -> set[str]:
        """The first character of each string; `""` for an empty one."""
        raise NotImplementedError


@frozen(eq=False)
class Words(Terminal):
    ways: Mapping[str, Sequence[Draws]]
    """Each string, with every way to draw it."""

    @cached_property
    def lengths(self) -> list[int]:
        return sorted(set(map(len, self.ways)))

    @property
    def initials(self) -> set[str]:
        return {words[:1] for words in self.ways}

    def matches(self, text: str, start: int) -> Iterator[Move]:
        for words in prefixes(text, start, self.lengths):
            for draws in self.ways.get(words, ()):
                yield Move(words, DONE, draws)


@frozen(eq=False)
class Integers(Terminal):
    """A `between` with too many outcomes to be a site."""

    low: int
    high: int

    @property
    def initials(self) -> set[str]:
        return set("-0123456789")

    def matches(self, text: str, start: int) -> Iterator[Move]:
        longest = max(len(str(self.low)), len(str(self.high)))
        found = _INTEGER.match(text, start, start + longest)
        for end in range(start + 1, found.end() + 1) if found else ():
            if (digits := text[start:end]) != "-" and self.low <= int(digits) <= self.high:
                draw = Uniform(int(digits) - self.low, self.high - self.low + 1)
                yield Move(digits, DONE, (draw,))


@frozen(eq=False)
class Opaque(Part):
    """What is not context-free. The parser cannot read it."""

    reason: Diagnostic


@define(eq=False)
class Named(Part):
    """A rule or a span, as derivations show it. A rule gets its body late, as it may recurse."""

    name: str
    body: Part | str = field(default="", repr=False)

    @property
    def children(self) -> Sequence[Part | str]:
        return (self.body,)

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        yield Move(self.body, DONE)


@frozen(eq=False)
class Either(Part):
    site: Site
    options: Sequence[Move]

    @property
    def children(self) -> Sequence[Part | str]:
        return [option.reads for option in self.options]

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        return iter(self.options)

    def matches(self, text: str, start: int) -> Iterator[Move]:
        """Its moves, less those that open with other words than the text has here."""
        by_opening, lengths = self._index
        for words in prefixes(text, start, lengths):
            yield from by_opening.get(words, ())

    @cached_property
    def _index(self) -> tuple[dict[str, list[Move]], list[int]]:
        by_opening: dict[str, list[Move]] = {}
        for option in self.options:
            by_opening.setdefault(_opening(option.reads), []).append(option)
        return by_opening, sorted(set(map(len, by_opening)))


@frozen(eq=False)
class Row(Part):
    """Items in order. The state is how many have been read."""

    children: Sequence[Part | str]
    is_spaced: bool

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        read = 0 if state is BEGUN else state
        then = DONE if read + 1 == len(self.children) else read + 1
        yield Move(self.children[read], then, (), self.is_spaced)


@frozen(eq=False)
class Template(Part):
    """Strings are its own words, and parts its holes.

    Its spaces depend on which holes are empty, so own words are held back until the next hole
    with text. The state is where those words start and end, and whether they are now written.
    """

    children: Sequence[Part | str]

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        start, end, is_written = (0, 0, False) if state is BEGUN else state
        if is_written:
            yield Move(self.children[end], (end + 1, end + 1, False), must=Must.HAVE_TEXT)
            return
        while end < len(self.children) and isinstance(self.children[end], str):
            end += 1
        held = [part if isinstance(part, str) else _NOTHING for part in self.children[start:end]]
        held = [(last, ()), *held] if last else held
        if end == len(self.children):
            yield Move(fill(held)[0][len(last) :], DONE)
        else:
            yield Move(self.children[end], (start, end + 1, False), must=Must.BE_EMPTY)
            yield Move(fill([*held, _SOMETHING])[0][len(last) : -1], (end, end, True))


@frozen(eq=False)
class Repeat(Part):
    """The state is the turns taken, and whether a separator has just been read."""

    site: Site | None
    counts: Mapping[int, Sequence[Draws]]
    most: int
    item: Part | str
    separator: Part | str

    @property
    def children(self) -> Sequence[Part | str]:
        return self.item, self.separator

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        turns, is_separated = (0, False) if state is BEGUN else state
        turn = Move(self.item, (turns + 1, False), is_spaced=True)
        if is_separated:
            yield turn._replace(must=Must.HAVE_TEXT)
            return
        yield from (Move("", DONE, draws) for draws in self.counts.get(turns, ()))
        if turns < self.most and self.separator and last:
            yield turn._replace(must=Must.BE_EMPTY)  # An empty item has no separator.
            yield Move(self.separator, (turns, True), is_spaced=True)
        elif turns < self.most:
            yield turn


@frozen(eq=False)
class Shuffle(Part):
    """The state is the items still to come."""

    children: Sequence[Part | str]

    def moves(self, state: Any, last: str) -> Iterator[Move]:
        left = tuple(range(len(self.children))) if state is BEGUN else state
        for place, item in enumerate(left):
            rest = left[:place] + left[place + 1 :]
            draws = (Uniform(place, len(left)),) if rest else ()
            yield Move(self.children[item], rest or DONE, draws, is_spaced=True)


def prefixes(text: str, start: int, lengths: Sequence[int]) -> list[str]:
    return [text[start : start + n] for n in lengths[: bisect(lengths, len(text) - start)]]


def _opening(part: Part | str) -> str:
    """Text that all of a part's texts start with."""
    match part:
        case Row(children=[first, *_]):
            return _opening(first)
        case Template(children=[str(first), *_]):
            return first.rstrip(" ")
    return part if isinstance(part, str) else ""


def subparts(part: Part) -> list[Part]:
    return [child for child in part.children if isinstance(child, Part)]
