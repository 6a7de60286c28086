"""Moving a generator only while dev clearly asks for it."""

from collections.abc import Sequence
from math import inf

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.sampling.sampler import SamplingError
from genc.runtime.tasks import get_task
from genc.runtime.tuning.state import State
from genc.runtime.tuning.traces import indices
from genc.runtime.tuning.tuner import Tuner

THRESHOLD = 2.0
"""Standard errors that a gradient must exceed to move anything."""

MAX_EXCESS = 2.0

PULL = 0.3
"""Standard errors against a parameter, for each unit that it has moved from the written value."""

POOLING = 0.4
"""An option's variance is at least this much of its share of its site's. Otherwise all folds
would agree against each word that happens to be missing from dev."""

RARE = 0.05
"""Sampling noise counts as if this share of a batch bore on each parameter, at the least. So a
small effect is not chased for ever, however certain it is."""

MAX_GROWTH = 1.5
"""Examples may get this much longer than the real or the written ones, on average. Long ones
teach more each, so gradients favour them, but they also cost more."""


class Evidence:
    """Gradients summed by fold of dev: over all time, and with old ones fading by `memory`.

    Two kinds of chance can make a gradient: which examples were generated, and which happen to be
    in dev. Time averages out only the first. The second shows as disagreement between the folds.
    """

    def __init__(self, tuner: Tuner, dev: Sequence[Example], folds: int, memory: float) -> None:
        self.tuner = tuner
        self.folds = [dev[fold::folds] for fold in range(min(folds, len(dev)))]
        self.memories = torch.tensor([[memory], [1.0]], dtype=torch.float64)
        self.sums = tuner.vector.new_zeros(2, len(self.folds), len(tuner.vector))
        self.noise = tuner.vector.new_zeros(2, len(tuner.vector))

    def add(self, gradients: Tensor, noise: Tensor, advantages: Tensor) -> None:
        """Each fold's gradient, the variance that sampling gives their sum, and what made it."""
        floor = RARE * advantages.square().mean() / len(advantages)
        self.sums = self.memories[..., None] * self.sums + gradients
        self.noise = self.memories**2 * self.noise + noise + floor

    def recent(self) -> Tensor:
        """Each parameter's gradient, in standard errors."""
        return self._strength(self.sums[0], self.noise[0])

    def overall(self) -> Tensor:
        return self._strength(self.sums[1], self.noise[1])

    def state(self) -> State:
        return {"sums": self.sums, "noise": self.noise}

    def restore(self, state: State) -> None:
        self.sums, self.noise = state["sums"], state["noise"]

    def _strength(self, sums: Tensor, noise: Tensor) -> Tensor:
        choices = self.tuner.parameters.choices
        variance = (sums - sums.mean(0)).square().sum(0) * len(sums) / (len(sums) - 1)
        odds = choices.odds_at(self.tuner.vector)
        of_options = variance[: len(odds)]
        pooled = odds / choices.site_totals(odds) * choices.site_totals(of_options)
        of_options.clamp_(min=POOLING * pooled.nan_to_num())
        return sums.sum(0) / torch.maximum(variance, noise).sqrt().clamp(min=1e-12)


class Steering:
    """Turns evidence into steps."""

    def __init__(self, tuner: Tuner, real: Sequence[Example]) -> None:
        self.tuner = tuner
        self.longest = MAX_GROWTH * max(_mean_length(real), self._length())
        self.low, self.high = tuner.parameters.zeros() - inf, tuner.parameters.zeros() + inf

    def confine_logits(self, reach: float) -> None:
        """Keep them within `reach` of where they are now."""
        logits = self.tuner.vector[: len(self.tuner.weights.odds)]
        self.low[: len(logits)], self.high[: len(logits)] = logits - reach, logits + reach

    def follow(self, evidence: Evidence, rate: float, free: Tensor | None = None) -> None:
        """Parameters marked `free` move on any evidence, however weak."""
        start = self.tuner.vector
        push = evidence.recent() - PULL * start
        excess = push.abs() - (THRESHOLD if free is None else THRESHOLD * ~free)
        step = rate * push.sign() * excess.clamp(0, MAX_EXCESS)
        step = step.clamp(self.low - start, self.high - start)
        for share in (1, 0.25, 0) if step.any() else ():
            self.tuner.move(start + share * step)
            if self._length() <= self.longest:
                break

    def _length(self) -> float:
        """Infinite where sampling fails, so that no step goes there."""
        try:
            return _mean_length(self.tuner.sampler.draw(128, f"{self.tuner.seed}/length"))
        except SamplingError:
            return inf


def advantages_of(rewards: Tensor, batch: Sequence[Example], task: TaskPlan) -> Tensor:
    """Rewards, in the last dimension, less their mean. With `shots` that is each label's own mean:
    dev then has as many of a rare label as of a common one, so it says nothing of their shares."""
    stratum = get_task(task).stratum
    labels = [stratum(example) if task.shots else "" for example in batch]
    alike = one_hot(indices(np.unique(labels, return_inverse=True)[1].tolist())).to(rewards)
    return rewards - (rewards @ alike / alike.sum(0)) @ alike.T


def _mean_length(examples: Sequence[Example]) -> float:
    return sum(len(example.text) for example in examples) / len(examples)
