"""The points at which seeds are integrated out.

They are quasi-random noise, moved by the seeds' mean and scale. Where a text confines a coordinate
to some intervals, its points are drawn inside them, one coordinate after another, and weighted to
make up for it (the Geweke-Hajivassiliou-Keane simulator).
"""

from collections.abc import Sequence
from functools import cache
from math import inf

import numpy as np
from attrs import frozen

from genc.dsl.graphs import components
from genc.runtime.inference.chart import Node, below
from genc.runtime.inference.draws import Within
from genc.runtime.inference.parameters import Floats, Parameters, log, normalised

Region = frozenset[Within]
"""Each coordinate that it names lies in one of the intervals that it has for it."""


@frozen(eq=False)
class Points:
    """Indexed by region, point and coordinate."""

    seeds: Floats
    noise: Floats
    """`seeds = mean + scale @ noise`."""
    log_weights: Floats


def region_of(root: Node) -> Region:
    """Where the seeds lie in every derivation of a text."""
    intervals: set[Within] = set()
    confined: dict[Node | None, set[int]] = {}
    for node in (node for group in components([root], below) for node in group):
        by_edge = []
        for earlier, draws, inner in node.edges:
            own = [draw for draw in draws if isinstance(draw, Within)]
            intervals.update(own)
            inherited = confined.get(earlier, ()), confined.get(inner, ())
            by_edge.append({within.coordinate for within in own}.union(*inherited))
        confined[node] = set.intersection(*by_edge)
    loose = {within.coordinate for within in intervals} - confined[root]
    return frozenset(intervals | {Within(coordinate, -inf, inf) for coordinate in loose})


class Quadrature:
    def __init__(self, regions: Sequence[Region], coordinates: int, points: int) -> None:
        self._shape = len(regions), points, coordinates
        intervals: dict[int, dict[int, list[tuple[float, float]]]] = {}
        for number, region in enumerate(regions):
            for within in region:
                by_region = intervals.setdefault(within.coordinate, {})
                by_region.setdefault(number, []).append((within.low, within.high))
        # What is confined goes first, so that the rest is drawn in the light of it.
        self._order = sorted(range(coordinates), key=lambda coordinate: coordinate not in intervals)
        self._confined = [
            _Confined(intervals[coordinate], _uniform(coordinates, points)[:, place])
            for place, coordinate in enumerate(self._order[: len(intervals)])
        ]

    def points(self, parameters: Parameters) -> Points:
        _, points, coordinates = self._shape
        log_weights = np.full(self._shape[:2], -np.log(points))
        noise = np.broadcast_to(_normal(coordinates, points), self._shape).copy()
        if self._confined:
            mean, rows = parameters.mean[self._order], parameters.scale[self._order]
            scale = np.linalg.cholesky(rows @ rows.T)
            for place, confined in enumerate(self._confined):
                regions = confined.regions
                centres = mean[place] + noise[regions, :, :place] @ scale[place, :place]
                noise[regions, :, place], logs = confined.draw(centres, scale[place, place])
                log_weights[regions] += logs
            noise = noise @ np.linalg.solve(rows, scale).T
        return Points(parameters.mean + noise @ parameters.scale.T, noise, log_weights)


class _Confined:
    """One coordinate's intervals, by region. A region's intervals share its points evenly."""

    def __init__(self, intervals: dict[int, list[tuple[float, float]]], uniform: Floats) -> None:
        self.regions = np.array(list(intervals))
        counts = np.array([len(own) for own in intervals.values()])
        most = counts.max()
        padded = np.array([(sorted(own) * most)[:most] for own in intervals.values()])
        self._ends = padded.transpose(2, 1, 0)[..., None]
        chosen, within = np.divmod(counts[:, None] * uniform, 1)
        self._chosen = chosen.astype(np.intp)[None]
        self._log_uniform = np.log(within.clip(1e-3, 1 - 1e-3) if most > 1 else within)
        self._log_shares = log((chosen == np.arange(most)[:, None, None]).mean(2, keepdims=True))

    def draw(self, centres: Floats, sd: float) -> tuple[Floats, Floats]:
        """Standard normal noise that puts each point inside an interval, and its log-weight."""
        from scipy.special import log_ndtr, ndtri_exp

        low, high = (self._ends - centres) / sd
        sign = np.where(low > 0, -1.0, 1.0)  # Only the lower tail keeps its precision.
        start, end = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
        before, until = log_ndtr(start), log_ndtr(end)
        mass = until + log(-np.expm1(np.minimum(before - until, -1e-300)))
        own = [np.take_along_axis(x, self._chosen, 0)[0] for x in (sign, before, mass, low, high)]
        noise = own[0] * ndtri_exp(np.logaddexp(own[1], self._log_uniform + own[2]))
        # Far out, all the mass is at an interval's very end, which rounding must not cross.
        margin = 1e-6 * np.minimum(own[4] - own[3], 1)
        noise = noise.clip(own[3] + margin, own[4] - margin)
        density = np.where((low <= noise) & (noise < high), self._log_shares - mass, -inf)
        return noise, -normalised(density, 0)[1][0]


@cache
def _uniform(coordinates: int, points: int) -> Floats:
    """A Sobol sequence, in which each coordinate takes the middle of each of `points` cells."""
    from scipy.stats.qmc import Sobol  # It is slow to import, and most grammars have no seed.

    return np.asarray((np.floor(Sobol(coordinates, seed=0).random(points) * points) + 0.5) / points)


@cache
def _normal(coordinates: int, points: int) -> Floats:
    """Its mean and covariance are exact, so that texts which say nothing of a seed leave it be."""
    if not coordinates:
        return np.zeros((points, 0))
    from scipy.special import ndtri

    noise = ndtri(_uniform(coordinates, points))
    return np.linalg.solve(np.linalg.cholesky(noise.T @ noise / points), noise.T).T.astype(float)
