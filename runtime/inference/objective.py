"""What fitting maximises, and which parameters it may move."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from genc.compiler.program import Program
from genc.compiler.sites import Seed, Site
from genc.runtime.inference.likelihood import Expected, Likelihood
from genc.runtime.inference.parameters import Floats, Parameters
from genc.runtime.inference.parser import Parser

_WORST_LOSS = 1000.0


@frozen(eq=False)
class Objective:
    program: Program
    likelihood: Likelihood
    counts: Floats
    """Of each text."""
    floor: Floats
    """The log-probability of a text that a step has made impossible, so that the sum is finite."""
    smoothing: float
    prior: Floats
    """The draws of each option that smoothing adds."""
    is_free: NDArray[np.bool_]
    """Whether each option's weight is learnt."""
    sloped: Sequence[Site]
    """The sites whose slopes are learnt."""
    seeds: Sequence[Seed]
    """Those that are learnt."""

    @classmethod
    def of(
        cls, parser: Parser, likelihood: Likelihood, counts: Floats, logs: Floats, smoothing: float
    ) -> "Objective":
        program, held = parser.program, parser.sites_above_opaque()
        written = Parameters.of(program)
        free = {site for site in program.sites if site.learnt and site not in held}
        is_free = np.array([site in free for site in program.sites for _ in range(site.size)], bool)
        # Learnt slopes can undo any change to a seed, so only its other uses can measure it.
        pinned = [site for site in likelihood.tilted - free if written.slopes[site].any()]
        measured = likelihood.computed_from.union(*(site.by for site in pinned))
        held_coordinates = parser.seeds_above_opaque()
        seeds = [
            seed
            for seed in program.seeds
            if seed.learnt and is_among(seed, measured) and not is_among(seed, held_coordinates)
        ]
        sloped = [site for site in program.sites if site in free and site in likelihood.tilted]
        floor = np.nan_to_num(logs, neginf=0) - _WORST_LOSS
        prior = smoothing * written.shares(program)
        return cls(program, likelihood, counts, floor, smoothing, prior, is_free, sloped, seeds)

    def expect(self, parameters: Parameters) -> tuple[Floats, Expected]:
        return self.likelihood.expect(parameters, self.counts)

    def mean(self, logs: Floats) -> float:
        return float(np.where(logs > -np.inf, logs, self.floor) @ self.counts / self.counts.sum())

    def is_finite(self, parameters: Parameters) -> bool:
        return not self.program.cycles or self.program.is_finite(parameters.weights(self.program))


def is_among(seed: Seed, coordinates: set[int]) -> bool:
    return not coordinates.isdisjoint(range(seed.offset, seed.offset + seed.size))
