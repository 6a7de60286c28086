"""Generated examples, which importance weights turn into a sample at any γ."""

from collections.abc import Sequence
from math import log
from statistics import fmean

import torch
from torch import Tensor

from genc.compiler.example import Traced
from genc.compiler.program import Program
from genc.runtime.sampling.sampler import Sampler, SamplingError
from genc.runtime.tuning.parameters import Parameters

MOST_GROWTH = 1.5
"""Examples may get this much longer than the real or the written ones, on average."""

MOST_EFFORT = 3.0
"""A character may take this many times the choices that it took, as a `where` rejects more."""

_PROBE, _RETREATS = 200, 6


class Pool:
    """Drawn at several points, and weighted as one sample from their mixture."""

    def __init__(self, program: Program, real: Sequence[str], seed: int | str) -> None:
        self.program, self.seed = program, seed
        self.parameters = Parameters(program)
        self.sampler = Sampler(program)
        self.examples: list[Traced] = []
        self.draws: list[tuple[Tensor, int]] = []
        self._prober = Sampler(program, rewrites=False)
        self.probe = self._prober.draw(_PROBE, f"{seed}/probe")
        """A few examples of the grammar as written."""
        length, self._effort = _length_and_effort(self.probe)
        self._length = max(length, fmean(map(len, real)))

    def draw(self, point: Tensor, count: int) -> bool:
        """Adds examples from this point. False if sampling fails there."""
        self.sampler.set_weights(self.parameters.weights(point))
        try:
            self.examples += self.sampler.draw(count, f"{self.seed}/pool/{len(self.draws)}")
        except SamplingError:
            if not point.any():
                raise
            return False
        self.draws.append((point, count))
        self._steps = self.parameters.steps(self.examples)
        mixed = [self.log_probability(point) + log(count) for point, count in self.draws]
        self._proposal = torch.stack(mixed).logsumexp(0)
        return True

    def log_probability(self, point: Tensor) -> Tensor:
        return self.parameters.log_probability_of(point, self._steps)

    def log_weights(self, point: Tensor) -> Tensor:
        """Not normalised."""
        return self.log_probability(point) - self._proposal

    def effective_size(self, point: Tensor) -> float:
        return 1 / float(self.log_weights(point).softmax(0).square().sum())

    def by_option(self, values: Tensor) -> Tensor:
        """For each parameter that is an option's logit, the sum of its examples' values."""
        totals = self.parameters.zeros()
        for picks in self._steps.plain, self._steps.varying:
            totals.index_add_(0, picks.options, values[picks.owners].double())
        return totals

    def common_options(self, fewest: int, most: int) -> tuple[Tensor, Tensor]:
        """Up to `most` options that `fewest` examples use, but not all; and which examples do."""
        picks, count = (self._steps.plain, self._steps.varying), len(self.examples)
        pairs = torch.unique(torch.cat([each.options * count + each.owners for each in picks]))
        options, rows, uses = (pairs // count).unique(return_inverse=True, return_counts=True)
        uses[(uses < fewest) | (uses == count)] = 0
        kept = uses.argsort(descending=True, stable=True)[: min(most, int(uses.count_nonzero()))]
        row_of = torch.full_like(options, len(kept)).index_put((kept,), torch.arange(len(kept)))
        used = torch.zeros(len(kept) + 1, count, dtype=torch.bool)
        used[row_of[rows], pairs % count] = True
        return options[kept], used[:-1]

    def allowed(self, point: Tensor, start: Tensor) -> Tensor:
        """The point, or one on the way to it from `start`, where examples are fit to train on."""
        for _ in range(_RETREATS):
            if point.equal(start) or self._allows(point):
                return point
            point = (point + start) / 2
        return start

    def _allows(self, point: Tensor) -> bool:
        """Whether examples drawn there are finite, not much longer, and not much harder to draw."""
        weights = self.parameters.weights(point)
        if not self.program.is_finite(weights):
            return False
        self._prober.set_weights(weights)
        try:
            length, effort = _length_and_effort(self._prober.draw(_PROBE, f"{self.seed}/probe"))
        except SamplingError:
            return False
        return length <= MOST_GROWTH * self._length and effort <= MOST_EFFORT * self._effort


def _length_and_effort(examples: Sequence[Traced]) -> tuple[float, float]:
    length = fmean(len(example.text) for example in examples)
    return length, (1 + fmean(len(example.trace) for example in examples)) / (1 + length)
