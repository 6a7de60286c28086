"""The probability of parsed texts, and what is expected to have been drawn to make them.

Derivations are summed exactly, by inside-outside. Seeds are integrated out by quadrature.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from attrs import define, evolve, frozen

from genc.compiler.example import Uniform
from genc.compiler.program import Program
from genc.runtime.inference.chances import Chances, Counts, Placed, Sites
from genc.runtime.inference.chart import Node
from genc.runtime.inference.draws import Draw, Within
from genc.runtime.inference.forests import Forests, Layout
from genc.runtime.inference.parameters import Floats, Parameters, normalised
from genc.runtime.inference.quadrature import Points, Quadrature, Region, region_of

_MOST_CELLS = 1_000_000
"""A batch of texts ends once its arrays have this many numbers each."""
_POINTS_FOR_ONE_TEXT = 4096


@define
class Expected:
    """Sums over a corpus. `u` is the seeds' noise with a 1 in front: `[1, *noise]`."""

    counts: Counts
    moments: Floats
    """Of `outer(u, u)`, under each text's posterior."""
    pathwise: Floats
    """Of `outer(g, u)`, where `g` is the gradient that reaches the seeds through `by`.

    That is the reparameterised gradient: for the mean in the first column, then for the scale.
    """

    def seeds(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """The mean and covariance of the seeds behind the texts."""
        moments = self.moments / self.moments[0, 0]
        noise, scale = moments[1:, 0], parameters.scale
        covariance = scale @ (moments[1:, 1:] - np.outer(noise, noise)) @ scale.T
        return parameters.mean + scale @ noise, covariance


class Likelihood:
    """Holds under any odds that are 0 wherever the written ones are."""

    def __init__(self, program: Program, forests: Iterable[Node], points: int = 0) -> None:
        """`points`, a power of two, is how many values of the seeds are tried for each text."""
        self._written = Parameters.of(program)
        self._batches = list(_batches(program, forests, points))
        self.computed_from = {c for batch in self._batches for c in batch.chances.computed_from}
        """The coordinates of seeds that reach the texts through an expression."""
        self.tilted = {site for batch in self._batches for site in batch.chances.tilted}
        """The sites through which seeds reach the texts by slopes."""

    def log_probabilities(self, odds: Floats) -> Floats:
        """Of each text, over all its derivations and all values of the written seeds."""
        return self.logs(evolve(self._written, odds=odds))

    def gradient(self, odds: Floats, counts: Floats) -> Floats:
        """Of `counts @ log_probabilities(odds)`, with respect to the logarithms of the odds."""
        found = self.expect(evolve(self._written, odds=odds), counts)[1].counts
        return found.drawn - found.due

    def logs(self, parameters: Parameters) -> Floats:
        return np.concatenate([[], *(batch.inside(parameters).logs for batch in self._batches)])

    def expect(self, parameters: Parameters, counts: Floats) -> tuple[Floats, Expected]:
        """The texts' log-probabilities, and sums over `counts` copies of each."""
        size = len(parameters.mean)
        moments, pathwise = np.zeros((size + 1, size + 1)), np.zeros((size, size + 1))
        expected, logs = Expected(Counts.zero(parameters), moments, pathwise), np.zeros(len(counts))
        end = 0
        for batch in self._batches:
            start, end = end, end + len(batch.regions)
            logs[start:end] = batch.expect(parameters, counts[start:end], expected)
        return logs, expected


@frozen(eq=False)
class Posterior:
    """What one text says of the seeds, as weighted points."""

    log_probability: float
    seeds: Floats
    shares: Floats
    log_weights: Floats
    """The points' weights before the text is seen."""
    draws: dict[Draw, Floats]
    """The log-probability, at each point, of each draw in the text's derivations."""

    @classmethod
    def of(cls, program: Program, root: Node) -> "Posterior":
        (batch,) = _batches(program, [root], _POINTS_FOR_ONE_TEXT)
        found = batch.inside(Parameters.of(program))
        draws = {draw: logs for (draw, _), logs in zip(batch.draws, found.draws, strict=True)}
        seeds, log_weights = found.points.seeds[0], found.points.log_weights[0]
        return cls(float(found.logs[0]), seeds, found.posterior[0], log_weights, draws)

    @property
    def mean(self) -> Floats:
        return self.shares @ self.seeds

    @property
    def sds(self) -> Floats:
        return np.asarray(np.sqrt(self.shares @ (self.seeds - self.mean) ** 2))


@frozen(eq=False)
class _Inside:
    points: Points
    draws: Floats
    shares: list[Floats]
    rows: Floats
    logs: Floats
    posterior: Floats
    """For each text, the share of its probability that each point gives."""


class _Batch:
    def __init__(self, added: "_Added", points: int) -> None:
        self.draws = list(added.draws)
        self.chances = Chances(added.sites, self.draws)
        self.regions = np.array(added.region_of_text, np.intp)
        self._forests = Forests(added.layout)
        self._quadrature = Quadrature(list(added.regions), added.coordinates, points)

    def inside(self, parameters: Parameters) -> _Inside:
        points = self._quadrature.points(parameters)
        draws, shares = self.chances.logs(parameters, points.seeds)
        rows = self._forests.inside(draws)
        joint = rows[self._forests.roots] + points.log_weights[self.regions]
        posterior, logs = normalised(joint, 1)
        return _Inside(points, draws, shares, rows, logs[:, 0], posterior)

    def expect(self, parameters: Parameters, counts: Floats, expected: Expected) -> Floats:
        found = self.inside(parameters)
        points, copies = found.points, found.posterior * counts[:, None]
        uses = self._forests.outside(found.rows, copies)
        pull = self.chances.count(uses, found.shares, parameters, points.seeds, expected.counts)
        weights = np.zeros_like(points.log_weights)
        np.add.at(weights, self.regions, copies)
        u = np.insert(points.noise, 0, 1, axis=2).reshape(weights.size, -1)
        expected.moments += (u.T * weights.ravel()) @ u
        expected.pathwise += pull.reshape(len(u), len(parameters.mean)).T @ u
        return found.logs


class _Added:
    """The texts of a batch so far. Those whose seeds lie in the same region share their points."""

    def __init__(self, program: Program) -> None:
        self.sites, self.layout = Sites(program), Layout()
        self.coordinates = sum(seed.size for seed in program.seeds)
        self.draws: dict[Placed, int] = {}
        self.regions: dict[Region, int] = {}
        self.region_of_text: list[int] = []
        self._rows: dict[Placed, int] = {}
        self._choices: set[tuple[object, int]] = set()
        self._options = 0
        self._free = 0

    def add(self, root: Node) -> None:
        region = region_of(root) if self.coordinates else Region()
        self.region_of_text.append(self.regions.setdefault(region, len(self.regions)))
        self.layout.add(root, partial(self._row, self.region_of_text[-1]))
        confined = {within.coordinate for within in region}
        confined -= {within.coordinate for within in region if within.high - within.low == np.inf}
        self._free = max(self._free, self.coordinates - len(confined))

    @property
    def points(self) -> int:
        """A coordinate that the texts pin down needs no more points."""
        fewest = 4 << self.coordinates.bit_length()
        return max(16 << min(self._free + bool(self._free), 5), fewest) if self.coordinates else 1

    @property
    def rows(self) -> int:
        return len(self.draws) + self.layout.edges + self._options + len(self.regions)

    def _row(self, region: int, draw: Draw) -> int:
        if (row := self._rows.get((draw, region))) is None:
            is_seeded = self.sites.is_seeded(draw)
            if (placed := (draw, region if is_seeded else None)) not in self.draws:
                self.draws[placed] = self.layout.new_row()
            row = self._rows[draw, region] = self.draws[placed]
            if is_seeded and not isinstance(draw, Within | Uniform):
                site, _ = self.sites.of(draw)
                # A long list must be weighed for the first region however small the batch is.
                self._options += site.size * (region > 0 and (site, region) not in self._choices)
                self._choices.add((site, region))
        return row


def _batches(program: Program, forests: Iterable[Node], points: int) -> Iterator[_Batch]:
    points *= bool(program.seeds)
    added = _Added(program)
    for root in forests:
        added.add(root)
        if added.rows * (points or added.points) > _MOST_CELLS:
            yield _Batch(added, points or added.points)
            added = _Added(program)
    if added.regions:
        yield _Batch(added, points or added.points)
