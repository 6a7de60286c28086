"""What a program makes: examples, their spans, and the trace of how each was drawn."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

# Structs, because building a million a second matters. None can be part of a reference cycle.


class Span(Struct, frozen=True, gc=False):
    """Offsets count code points, end excluded."""

    start: int
    end: int
    label: str


class Example(Struct, gc=False):
    """Labelled text, real or generated. Spans are in order of their start, outermost first."""

    text: str
    target: Any = None
    spans: tuple[Span, ...] = ()


class Seeds(Struct, frozen=True, gc=False):
    """The values of all seeds, end to end. It opens the trace of a program that has seeds."""

    values: Sequence[float]


class Weighed(Struct, frozen=True, gc=False):
    """A choice at a site with guards or computed weights.

    `factors` multiply the odds of the site's options for this one draw; 0 rules an option out.
    """

    option: int
    factors: Sequence[float]


class Uniform(Struct, frozen=True, gc=False):
    """A choice that is not a site: one of `count` equally likely outcomes."""

    choice: int
    count: int


# A plain integer is an option's number, counted over all sites: `site.offset + choice`.
Step = int | Seeds | Weighed | Uniform


class Traced(Example, gc=False):
    """A generated example with every step that made it, those of rejected attempts included."""

    trace: Sequence[Step] = ()
