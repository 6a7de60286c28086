"""What a program makes: examples, their spans, and the trace of how each was drawn."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct, structs

from genc.dsl.source import Location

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

    def record(self) -> dict[str, Any]:
        """As plain data, in the form of a line of JSON Lines."""
        spans = [structs.asdict(span) for span in self.spans]
        return {"text": self.text, "target": self.target, "spans": spans}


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


class Event(Struct, frozen=True):
    """What happened between choices. Only the trace of an observed sampler has these."""

    kind: Literal["entered", "left", "held", "failed", "too deep"]
    at: Location
    """The rule that was entered or left, or the `where` that held or failed."""
    text: str = ""
    value: Any = None


# A plain integer is an option's number, counted over all sites: `site.offset + choice`.
Step = int | Seeds | Weighed | Uniform | Event


class Traced(Example, gc=False):
    """A generated example with every step that made it, those of rejected attempts included."""

    trace: Sequence[Step] = ()
