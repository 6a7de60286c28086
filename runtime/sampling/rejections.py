"""Counts what happened while examples were drawn by an observed sampler."""

from collections import Counter
from collections.abc import Iterable

from attrs import define, field

from genc.compiler.example import Event, Traced
from genc.dsl.source import Location


@define
class Rejections:
    examples: int = 0
    redrawn: int = 0
    """Attempts that were given up as too deep."""
    tested: Counter[Location] = field(factory=Counter)
    """How often each `where` was tested."""
    failed: Counter[Location] = field(factory=Counter)

    def add(self, examples: Iterable[Traced]) -> "Rejections":
        for example in examples:
            self.examples += 1
            for step in example.trace:
                if type(step) is not Event:
                    continue
                if step.kind == "too deep":
                    self.redrawn += 1
                elif step.kind in ("held", "failed"):
                    self.tested[step.at] += 1
                    self.failed[step.at] += step.kind == "failed"
        return self

    @property
    def rates(self) -> dict[Location, float]:
        return {at: self.failed[at] / tested for at, tested in self.tested.items()}

    @property
    def redraw_rate(self) -> float:
        return self.redrawn / ((self.redrawn + self.examples) or 1)
