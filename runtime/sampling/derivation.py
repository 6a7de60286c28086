"""Reads a trace as the steps of a derivation, each with its probability."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence

from attrs import frozen

from genc.compiler.example import Event, Seeds, Step, Uniform, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.source import Location
from genc.runtime.sampling.sampler import odds_at


@frozen
class Decision:
    """A choice made at a site."""

    site: Site
    choice: int
    probability: float

    @property
    def at(self) -> Location:
        return self.site.places[self.choice] if self.site.places else self.site.at


def derivation(
    program: Program, trace: Sequence[Step]
) -> Iterator[Decision | Seeds | Uniform | Event]:
    """The trace of an example drawn with the written weights, with its options looked up."""
    offsets = [site.offset for site in program.sites]
    seeds: Sequence[float] = ()
    for step in trace:
        if isinstance(step, int | Weighed):
            option, factors = (step, None) if isinstance(step, int) else (step.option, step.factors)
            site = program.sites[bisect(offsets, option) - 1]
            odds = odds_at(site, program.written, factors, seeds)
            yield Decision(site, option - site.offset, odds[option - site.offset] / math.fsum(odds))
        else:
            seeds = step.values if isinstance(step, Seeds) else seeds
            yield step
