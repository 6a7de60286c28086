"""Tuning with no trace: sample at γ + Δ, and ascend (reward - μ) Δ / σ²."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Generic, TypeVar

import torch
from torch import Tensor

from genc.compiler.example import Traced
from genc.compiler.plans.training import TunePlan
from genc.compiler.program import Program
from genc.dsl.diagnostics import error
from genc.runtime.tuning.ascent import Ascent, Rewards, checked_rewards
from genc.runtime.tuning.tuner import Tuner

Output = TypeVar("Output")

POINTS = 8
"""A batch is drawn at this many points at most, since setting weights costs more than a draw."""


class Perturbations:
    """Draws batches around a point, and remembers the Δ of each example in the latest."""

    def __init__(self, sigma: float) -> None:
        self.sigma = sigma
        self.batch: Sequence[object] = ()
        self.shifts = torch.empty(0)
        self.counts = torch.empty(0)

    def sample(
        self, centre: Tensor, count: int, seed: str, draw: Callable[[Tensor, int], list[Output]]
    ) -> list[Output]:
        """Δs come in opposite pairs, which cancels much of the noise."""
        generator = torch.Generator().manual_seed(Random(seed).getrandbits(63))
        half = torch.randn(POINTS // 2, len(centre), generator=generator, dtype=centre.dtype)
        self.shifts = self.sigma * torch.stack([half, -half], 1).flatten(0, 1)
        counts = [len(range(point, count, POINTS)) for point in range(POINTS)]
        points = zip(self.shifts, counts, strict=True)
        batch = [output for shift, n in points if n for output in draw(centre + shift, n)]
        self.batch, self.counts = tuple(batch), torch.tensor(counts)
        return batch

    def check(self, batch: Sequence[object]) -> None:
        if list(map(id, batch)) != list(map(id, self.batch)):
            message = "black-box tuning learns only from the latest batch, in its order"
            raise error("stale-batch", message, fix="pass `step` what `sample` last returned")

    def gradient(self, advantages: Tensor) -> Tensor:
        shifts = self.shifts.repeat_interleave(self.counts, 0)
        return advantages @ shifts / (len(advantages) * self.sigma**2)


class BlackBoxTuner(Tuner):
    """Tunes a program without reading its traces."""

    def __init__(self, program: Program, plan: TunePlan, seed: int | str = 0) -> None:
        super().__init__(program, plan, seed)
        self.perturbations = Perturbations(plan.sigma)

    def sample(self, count: int) -> list[Traced]:
        return self.perturbations.sample(
            self.vector, count, f"{self.seed}/shifts/{self.batches}", self._draw_at
        )

    def _draw_at(self, point: Tensor, count: int) -> list[Traced]:
        _, weights = self.towards(point * self.parameters.learnt)
        self.sampler.set_weights(weights)
        return super().sample(count)

    def _gradient(self, batch: Sequence[Traced], rewards: Tensor) -> Tensor:
        self.perturbations.check(batch)
        gradient = self.perturbations.gradient(self.ascent.advantages(rewards))
        return gradient * self.parameters.learnt


class SimulatorTuner(Generic[Output]):
    """Tunes the numeric parameters of a plain function, which makes one example a call.

    It is called as `simulate(**parameters)`. `scales` gives a parameter's natural unit (1 by
    default), in which `sigma` and `lr` are measured; `bounds` keeps it within a range.
    """

    def __init__(
        self,
        simulate: Callable[..., Output],
        start: Mapping[str, float],
        *,
        scales: Mapping[str, float] | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        lr: float = 0.05,
        sigma: float = 0.5,
        seed: int = 0,
    ) -> None:
        scales, bounds = scales or {}, bounds or {}
        for name in sorted({*scales, *bounds} - {*start}):
            raise error("unknown-parameter", f"`{name}` has no starting value")
        self._simulate = simulate
        self._names = list(start)
        rows = [
            (value, scales.get(name, 1), *bounds.get(name, (-torch.inf, torch.inf)))
            for name, value in start.items()
        ]
        self._start, self._scales, self._low, self._high = torch.tensor(rows, dtype=torch.float64).T
        self._ascent = Ascent(len(start), TunePlan(kind="blackbox", lr=lr))
        self._perturbations = Perturbations(sigma)
        self._random = Random(seed)

    @property
    def parameters(self) -> dict[str, float]:
        """The values learnt so far."""
        return self._named(self._ascent.vector)

    def sample(self, count: int) -> list[Output]:
        seed = str(self._random.random())
        return self._perturbations.sample(self._ascent.vector, count, seed, self._draw_at)

    def step(self, batch: Sequence[Output], rewards: Rewards) -> None:
        """Move towards the parameters that made the better rewarded examples."""
        self._perturbations.check(batch)
        if batch:
            advantages = self._ascent.advantages(checked_rewards(rewards, len(batch)))
            self._ascent.climb(self._perturbations.gradient(advantages))
            vector = self._ascent.vector
            vector.copy_((self._values(vector) - self._start) / self._scales)

    def _draw_at(self, point: Tensor, count: int) -> list[Output]:
        parameters = self._named(point)
        return [self._simulate(**parameters) for _ in range(count)]

    def _named(self, vector: Tensor) -> dict[str, float]:
        return dict(zip(self._names, self._values(vector).tolist(), strict=True))

    def _values(self, vector: Tensor) -> Tensor:
        return torch.clamp(self._start + self._scales * vector, self._low, self._high)


def make_tuner(program: Program, plan: TunePlan, seed: int | str = 0) -> Tuner:
    return (BlackBoxTuner if plan.kind == "blackbox" else Tuner)(program, plan, seed)
