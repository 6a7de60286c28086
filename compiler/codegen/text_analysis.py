"""What is known of an item before it is drawn. It decides spaces early, and what to pass around."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import reduce

from attrs import evolve, frozen

from genc.dsl import limits
from genc.dsl.spacing import UNSETTLED, ends_tight, starts_tight

SPACED, TIGHT = 1, 2
EITHER = SPACED | TIGHT


@frozen
class Shape:
    """All the texts that something can have. The default has none, and grows with `|`."""

    first: int = 0
    """How a text that is not empty may start: `SPACED`, `TIGHT` or `EITHER`."""
    last: int = 0
    may_be_empty: bool = False
    longest: int = 0
    unsettled: bool = False

    @staticmethod
    def of(texts: Collection[str]) -> Shape:
        starts = {starts_tight(start) for start in {text[:4] for text in texts if text}}
        ends = {ends_tight(end) for end in {text[-1] for text in texts if text}}
        longest = max(map(len, texts))
        return Shape(
            _edge(starts), _edge(ends), "" in texts, longest, not UNSETTLED.isdisjoint(texts)
        )

    def __or__(self, other: Shape) -> Shape:
        return Shape(
            self.first | other.first,
            self.last | other.last,
            self.may_be_empty or other.may_be_empty,
            max(self.longest, other.longest),
            self.unsettled or other.unsettled,
        )

    def then(self, other: Shape, *, glued: bool) -> Shape:
        """One text after another, glued or joined by the spacing rules."""
        first = self.first | (other.first if self.may_be_empty else 0)
        return Shape(
            EITHER if self.unsettled and (glued or not self.is_spaced_from(other)) else first,
            other.last | (self.last if other.may_be_empty else 0),
            self.may_be_empty and other.may_be_empty,
            self.longest + other.longest + (not glued),
            (self.unsettled and other.may_be_empty) or (other.unsettled and self.may_be_empty),
        )

    def is_spaced_from(self, other: Shape) -> bool:
        """Whether a space stands between the two whenever neither is empty."""
        return not (self.last | other.first) & TIGHT

    def touches(self, other: Shape) -> bool:
        """Whether a space never stands between the two."""
        return not self.last & other.first & SPACED


class Kind(IntEnum):
    """What is known of a value. Each kind includes those before it."""

    INTEGER = 0
    SOLID = 1
    """An integer, or a string that is not empty."""
    PRINTABLE = 2
    """An integer or a string: Python prints it as genc does."""
    ANY = 3

    @staticmethod
    def of(value: object) -> Kind:
        if type(value) is str:
            return Kind.SOLID if value else Kind.PRINTABLE
        return Kind.INTEGER if type(value) is int else Kind.ANY

    @property
    def shape(self) -> Shape:
        """The shape of such a value's text."""
        if self is Kind.INTEGER:
            return Shape(SPACED, SPACED, False, limits.DIGITS + 1)
        return Shape(EITHER, EITHER, self > Kind.SOLID, limits.CHARACTERS, unsettled=True)


@frozen
class Form:
    """How a result is passed: its text; its spans, if it has any; its value, unless the text."""

    shape: Shape
    has_spans: bool = False
    own_value: Kind | None = None

    @property
    def kind(self) -> Kind:
        if self.own_value is not None:
            return self.own_value
        return Kind.PRINTABLE if self.shape.may_be_empty else Kind.SOLID

    @property
    def width(self) -> int:
        return 1 + self.has_spans + (self.own_value is not None)

    def __or__(self, other: Form) -> Form:
        is_text = self.own_value is None and other.own_value is None
        own_value = None if is_text else max(self.kind, other.kind)
        return Form(self.shape | other.shape, self.has_spans or other.has_spans, own_value)

    def without_value(self) -> Form:
        return evolve(self, own_value=None)


def widest(forms: Iterable[Form]) -> Form:
    return reduce(Form.__or__, set(forms))


def _edge(tightness: set[bool]) -> int:
    return sum(TIGHT if is_tight else SPACED for is_tight in tightness)
