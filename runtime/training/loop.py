"""The training loop: Algorithm 1 of Bouchard, Stenetorp and Riedel (2016).

    repeat:
        draw a batch from the real examples and from pγ        `draw_batch`
        θ ← θ + η ∇θ log pθ(y|x)                               `Optimiser.ascend`
        γ ← γ + η (reward - μ) ∇γ log pγ(trace), and update μ  `Source.learn`

Every random number follows from the seed and the step, so `State` is all there is to save.
"""

from collections.abc import Iterator
from itertools import chain
from math import ceil, floor
from random import Random

import torch
from attrs import Factory, define, frozen

from genc.compiler.plans.training import TrainPlan
from genc.runtime.training.optimiser import Optimiser
from genc.runtime.training.outcome import Measurement
from genc.runtime.training.sources import Mixture, draw_batch

_PAUSES = 12


@define
class State:
    """With γ and μ, which a source that learns holds."""

    optimiser: Optimiser
    """θ, and the optimiser's moments."""
    step: int = 0
    curve: list[Measurement] = Factory(list)


def train(state: State, mixture: Mixture, schedule: "Schedule", seed: str) -> Iterator[float]:
    """Takes one step for each item that is asked of it, and yields that step's loss."""
    while state.step < schedule.total:
        seed_torch(f"{seed}/{state.step}")  # For dropout, which takes no generator.
        parts = list(draw_batch(mixture, state.step, schedule.plan.batch))
        loss = 0.0
        if batch := list(chain(*parts)):
            log_likelihoods = state.optimiser.ascend(batch, schedule.pace(state.step))
            by_source = torch.split(log_likelihoods, [len(part) for part in parts])
            for (source, _), of_source in zip(mixture, by_source, strict=True):
                if len(of_source) and state.step >= schedule.plan.warmup:
                    source.learn(state.step, state.optimiser, of_source)
            loss = -log_likelihoods.mean().item()
        state.step += 1
        yield loss


@frozen
class Schedule:
    """Warm-up, then steps with dev held out, then the refit on all labels."""

    plan: TrainPlan
    ramp: float = 0.0
    """The first share of the steps, over which the learning rate rises from zero."""

    @property
    def total(self) -> int:
        return self.plan.warmup + self.plan.steps

    @property
    def refit(self) -> int:
        """The first step that trains on dev."""
        return self.total - floor(self.plan.refit * self.plan.steps)

    @property
    def pauses(self) -> list[int]:
        """The steps after which training is measured, and may be saved."""
        even = (ceil(self.total * part / _PAUSES) for part in range(1, _PAUSES + 1))
        return sorted({self.refit, *even})

    def pace(self, step: int) -> float:
        """The factor on the learning rate."""
        rising = (step + 1) / max(1.0, self.ramp * self.total)
        return min(1.0, rising, (self.total - step) / max(1.0, self.plan.decay * self.plan.steps))


def seed_torch(seed: str) -> None:
    number = Random(seed).getrandbits(63)
    torch.default_generator.manual_seed(number)
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        torch.cuda.manual_seed(number)
