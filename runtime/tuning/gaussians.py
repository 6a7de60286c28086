"""The learnable side of a program's seeds: a mean and a full covariance for each."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.sites import Gaussian, Seed
from genc.runtime.tuning.traces import reals


class Gaussians:
    """All seeds as one Gaussian with a block-diagonal scale.

    Its vector moves the mean, then the lower triangles of the scale, in units of the written
    scale. Zero is therefore the written distribution, and every vector is a valid one.
    """

    def __init__(self, seeds: Sequence[Seed], written: Sequence[Gaussian]) -> None:
        self.blocks = [slice(seed.offset, seed.offset + seed.size) for seed in seeds]
        self.mean = reals([value for gaussian in written for value in gaussian.mean])
        self.scale = self.mean.new_zeros(len(self.mean), len(self.mean))
        self.triangles = torch.zeros_like(self.scale, dtype=torch.bool)
        free = torch.zeros_like(self.mean, dtype=torch.bool)
        for seed, gaussian, block in zip(seeds, written, self.blocks, strict=True):
            self.scale[block, block] = reals(gaussian.scale)
            self.triangles[block, block] = torch.ones(seed.size, seed.size).tril().bool()
            free[block] = seed.learnt
        self.learnt = torch.cat([free, free.expand_as(self.scale)[self.triangles]])
        diagonal = torch.eye(len(free), dtype=torch.bool)
        self.widths = torch.cat([torch.zeros_like(free), diagonal[self.triangles]])

    @property
    def spread(self) -> Tensor:
        """Each coordinate's root mean square, as written."""
        return (self.mean.square() + self.scale.square().sum(1)).sqrt()

    def moments(self, vector: Tensor) -> tuple[Tensor, Tensor]:
        """The mean, and the covariance's Cholesky factor."""
        shift, entries = vector[: len(self.mean)], vector[len(self.mean) :]
        lower = torch.zeros_like(self.scale).masked_scatter(self.triangles, entries)
        # Positive like exp, but only linear far out: one long step cannot explode a seed.
        diagonal = lower.diagonal().asinh().exp()
        return self.mean + self.scale @ shift, self.scale @ (lower.tril(-1) + diagonal.diag())

    def log_density(self, vector: Tensor, values: Tensor) -> Tensor:
        """Of each row of `values`."""
        mean, scale = self.moments(vector)
        noise = torch.linalg.solve_triangular(scale, (values - mean).T, upper=False)
        volume = scale.diagonal().log().sum() + len(mean) * math.log(2 * math.pi) / 2
        density: Tensor = -noise.square().sum(0) / 2 - volume
        return density

    def at(self, vector: Tensor) -> list[Gaussian]:
        if not self.blocks:
            return []
        mean, scale = self.moments(vector)
        return [Gaussian(mean[b].tolist(), scale[b, b].tolist()) for b in self.blocks]
