"""A program's weights as arrays."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from genc.compiler.program import Program
from genc.compiler.sites import Gaussian, Seed, Site, Weights

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


@frozen(eq=False)
class Parameters:
    odds: Floats
    slopes: Mapping[Site, Floats]
    mean: Floats
    """Of all seeds, end to end."""
    scale: Floats
    """Lower triangular, with a block for each seed."""

    @classmethod
    def of(cls, program: Program, weights: Weights | None = None) -> "Parameters":
        weights = weights or program.written
        mean = np.array([x for gaussian in weights.gaussians for x in gaussian.mean], float)
        scale = np.zeros((len(mean), len(mean)))
        for seed, gaussian in zip(program.seeds, weights.gaussians, strict=True):
            scale[block(seed), block(seed)] = gaussian.scale
        slopes = {s: np.array(weights.slopes[s.name], float) for s in program.sites if s.by}
        return cls(np.array(weights.odds, float), slopes, mean, scale)

    def weights(self, program: Program) -> Weights:
        blocks = map(block, program.seeds)
        gaussians = [Gaussian(self.mean[b].tolist(), self.scale[b, b].tolist()) for b in blocks]
        slopes = {site.name: rows.tolist() for site, rows in self.slopes.items()}
        return Weights(self.odds.tolist(), slopes, gaussians)

    @property
    def sds(self) -> Floats:
        return np.asarray(np.linalg.norm(self.scale, axis=1))

    def shares(self, program: Program) -> Floats:
        """Each option's probability, with the seeds at their means and no guard or factor."""
        odds = self.odds.copy()
        for site, slopes in self.slopes.items():
            logits = log(odds[site.slice]) + slopes @ self.mean[list(site.by)]
            odds[site.slice] = np.exp(logits - logits.max())
        sites = np.repeat(np.arange(len(program.sites)), [site.size for site in program.sites] or 0)
        return np.asarray(odds / np.bincount(sites, odds)[sites])


def block(seed: Seed) -> slice:
    """A seed's part of the values of all seeds."""
    return slice(seed.offset, seed.offset + seed.size)


def coordinate_names(program: Program) -> list[str]:
    return [
        seed.name if seed.scalar else f"{seed.name}[{index}]"
        for seed in program.seeds
        for index in range(seed.size)
    ]


def beside_written(program: Program, means: Floats, sds: Floats) -> dict[str, dict[str, float]]:
    """A mean and a standard deviation for each coordinate, by name, with the spec's own."""
    written, keys = Parameters.of(program), ("mean", "sd", "written_mean", "written_sd")
    rows = np.stack([means, sds, written.mean, written.sds], 1).tolist()
    named = zip(coordinate_names(program), rows, strict=True)
    return {name: dict(zip(keys, row, strict=True)) for name, row in named}


def log(values: Floats) -> Floats:
    """An impossible event is nothing to warn of."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def normalised(logs: Floats, axis: int) -> tuple[Floats, Floats]:
    """Probabilities in proportion to `exp(logs)`, or zeros, and the logarithm of their divisor."""
    top = np.nan_to_num(logs.max(axis, keepdims=True), neginf=0)
    shares = np.exp(logs - top)
    totals = shares.sum(axis, keepdims=True)
    shares /= np.maximum(totals, 1)
    return shares, top + log(totals)
