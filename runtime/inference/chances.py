"""The probability of each draw as a function of the parameters, for many draws at once."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from attrs import define

from genc.compiler.example import Uniform, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.runtime.inference.draws import Computed, Draw, Factors, Within
from genc.runtime.inference.parameters import Floats, Indexes, Parameters, log, normalised

Placed = tuple[Draw, int | None]
"""A draw, with the number of its text's region if seeds change its probability."""
_Choice = tuple[Site, Sequence[float] | Factors | None]
"""A site under one outcome of its guards."""


@define
class Counts:
    """Sums over the draws that a corpus is expected to have made."""

    drawn: Floats
    """How often each option was drawn."""
    due: Floats
    """How often the parameters would have drawn it, in as many visits to its site."""
    slopes: dict[Site, Floats]
    """The gradient of the log-likelihood."""

    @classmethod
    def zero(cls, parameters: Parameters) -> "Counts":
        slopes = {site: np.zeros_like(rows) for site, rows in parameters.slopes.items()}
        return cls(np.zeros_like(parameters.odds), np.zeros_like(parameters.odds), slopes)


class Sites:
    def __init__(self, program: Program) -> None:
        self._sites = program.sites
        self._offsets = [site.offset for site in program.sites]

    def of(self, draw: int | Weighed | Computed) -> tuple[Site, int]:
        """The draw's site, and its option there."""
        option = draw if isinstance(draw, int) else draw.option
        site = self._sites[bisect(self._offsets, option) - 1]
        return site, option - site.offset

    def is_seeded(self, draw: Draw) -> bool:
        if isinstance(draw, int | Weighed):
            return bool(self.of(draw)[0].by)
        return not isinstance(draw, Uniform)


class Chances:
    """Its arrays have a row for each draw and a column for each point at which seeds are tried."""

    def __init__(self, sites: Sites, draws: Sequence[Placed]) -> None:
        self._uniform = np.array([-np.log(d.count) if type(d) is Uniform else 0 for d, _ in draws])
        steady: defaultdict[_Choice, list[tuple[int, int]]] = defaultdict(list)
        seeded: defaultdict[_Choice, list[tuple[int, int, int]]] = defaultdict(list)
        intervals = []
        for row, (draw, region) in enumerate(draws):
            if isinstance(draw, Within):
                intervals.append((row, region, draw.coordinate, draw.low, draw.high))
            elif not isinstance(draw, Uniform):
                site, option = sites.of(draw)
                choice = site, None if isinstance(draw, int) else draw.factors
                if region is None:
                    steady[choice].append((row, option))
                else:
                    seeded[choice].append((row, region, option))
        self._steady = _SteadyChoices(steady)
        self._seeded = [_SeededChoice(*choice, drawn) for choice, drawn in seeded.items()]
        self._intervals = np.array(intervals, float).reshape(-1, 5).T
        computed = [factors for _, factors in seeded if isinstance(factors, Factors)]
        self.computed_from = {coordinate for each in computed for coordinate in each.coordinates}
        """The coordinates that reach these draws through an expression."""
        self.computed_from.update(interval[2] for interval in intervals)
        self.tilted = {site for site, _ in seeded if site.by}

    def logs(self, parameters: Parameters, seeds: Floats) -> tuple[Floats, list[Floats]]:
        """The draws' log-probabilities, and what `count` needs of this work."""
        logs = np.repeat(self._uniform.astype(float)[:, None], seeds.shape[1], 1)
        shares = [self._steady.shares(parameters.odds)]
        logs[self._steady.rows] = log(shares[0][self._steady.drawn])[:, None]
        for choice in self._seeded:
            logits = choice.logits(parameters, seeds)
            own, divisors = normalised(logits, 1)
            divisors = np.nan_to_num(divisors[choice.region, 0], neginf=0)
            logs[choice.rows] = logits[choice.region, choice.option] - divisors
            shares.append(own)
        rows, regions, coordinates = self._intervals[:3].astype(np.intp)
        low, high = self._intervals[3:, :, None]
        values = seeds[regions, :, coordinates]
        logs[rows] = np.where((low <= values) & (values < high), 0, -np.inf)
        return logs, shares

    def count(
        self, uses: Floats, shares: list[Floats], at: Parameters, seeds: Floats, counts: Counts
    ) -> Floats:
        """Adds to `counts`. Gives the gradient that reaches each point's seeds through `by`."""
        self._steady.count(uses[self._steady.rows].sum(1), shares[0], counts)
        gradient = np.zeros_like(seeds)
        for choice, own in zip(self._seeded, shares[1:], strict=True):
            site, drawn = choice.site, np.zeros_like(own)
            drawn[choice.region, choice.option] = uses[choice.rows]
            due = own * drawn.sum(1, keepdims=True)
            counts.drawn[site.slice] += drawn.sum((0, 2))
            counts.due[site.slice] += due.sum((0, 2))
            if site.by:
                surplus, read = drawn - due, choice.reading(seeds, site.by)
                counts.slopes[site] += (surplus @ seeds[read]).sum(0)
                gradient[read] += surplus.transpose(0, 2, 1) @ at.slopes[site]
        return gradient


class _SteadyChoices:
    """Those that no seed changes, with their options end to end."""

    def __init__(self, choices: dict[_Choice, list[tuple[int, int]]]) -> None:
        sizes = [site.size for site, _ in choices]
        firsts = np.cumsum([0, *sizes]).tolist()
        pairs = zip(firsts, choices.values(), strict=False)
        drawn = [(row, first + option) for first, own in pairs for row, option in own]
        self.rows, self.drawn = np.array(drawn, np.intp).reshape(-1, 2).T
        self._choice = np.repeat(np.arange(len(sizes)), sizes or 0)
        self._option = np.zeros(firsts[-1], np.intp)
        self._factor = np.ones(firsts[-1])
        for first, (site, factors) in zip(firsts, choices, strict=False):
            self._option[first : first + site.size] = site.offset + np.arange(site.size)
            self._factor[first : first + site.size] = factors or 1

    def shares(self, odds: Floats) -> Floats:
        shares = odds[self._option] * self._factor
        return np.asarray(shares / self._totals(shares))

    def count(self, uses: Floats, shares: Floats, counts: Counts) -> None:
        drawn = np.bincount(self.drawn, uses, len(shares)).astype(float)
        counts.drawn += np.bincount(self._option, drawn, len(counts.drawn))
        counts.due += np.bincount(self._option, self._totals(drawn) * shares, len(counts.due))

    def _totals(self, values: Floats) -> Floats:
        """For each option, the sum over its choice."""
        return np.bincount(self._choice, values).astype(float)[self._choice]


class _SeededChoice:
    """Its arrays are indexed by region, option and point."""

    def __init__(
        self,
        site: Site,
        factors: Sequence[float] | Factors | None,
        drawn: list[tuple[int, int, int]],
    ) -> None:
        self.site, self._factors = site, factors
        self.rows, regions, self.option = np.array(drawn, np.intp).T
        self._regions, self.region = np.unique(regions, return_inverse=True)

    def reading(self, seeds: Floats, coordinates: Sequence[int]) -> tuple[Indexes, ...]:
        """An index of these coordinates, at every point of this choice's regions."""
        return np.ix_(self._regions, np.arange(seeds.shape[1]), np.array(coordinates))

    def logits(self, parameters: Parameters, seeds: Floats) -> Floats:
        site, factors = self.site, self._factors
        logits = log(parameters.odds[site.slice])[:, None]
        if isinstance(factors, Factors):
            logits = logits + log(self._computed(factors, seeds)).transpose(0, 2, 1)
        elif factors:
            logits = logits + log(np.array(factors, float))[:, None]
        if site.by:
            values = seeds[self.reading(seeds, site.by)]
            logits = logits + parameters.slopes[site] @ values.transpose(0, 2, 1)
        return logits

    def _computed(self, factors: Factors, seeds: Floats) -> Floats:
        """Running the spec's code is slow, so it runs once for each value that it reads."""
        points = seeds[self._regions].reshape(-1, seeds.shape[2])
        read = points[:, factors.coordinates]
        _, firsts, same = np.unique(read, axis=0, return_index=True, return_inverse=True)
        computed = np.array([factors.at(point) for point in points[firsts].tolist()], float)
        return computed[same].reshape(len(self._regions), -1, self.site.size)
