"""A generator that learns: it samples at γ, and rewards move γ."""

from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.example import Traced
from genc.compiler.plans.training import TunePlan
from genc.compiler.program import Program
from genc.compiler.sites import Weights
from genc.runtime.sampling.sampler import Sampler, SamplingError
from genc.runtime.tuning.ascent import Ascent, Rewards, checked_rewards
from genc.runtime.tuning.parameters import Parameters
from genc.runtime.tuning.state import State

LIMIT = 20.0
"""No coordinate of γ goes further, so no option's odds round to zero or overflow."""

RETREATS = 8


class Tuner:
    """Follows the score function, (reward - μ) · ∇γ log pγ(trace)."""

    def __init__(self, program: Program, plan: TunePlan, seed: int | str = 0) -> None:
        self.program = program
        self.plan = plan
        self.seed = seed
        self.parameters = Parameters(program)
        self.ascent = Ascent(len(self.parameters.learnt), plan)
        self.sampler = Sampler(program)
        self.vector = self.parameters.zeros()
        self.weights = program.written
        self.batches = 0

    @property
    def can_learn(self) -> bool:
        return self.plan.kind != "none" and bool(self.parameters.learnt.any())

    def sample(self, count: int) -> list[Traced]:
        """Weights that starve a `where` are no fault of the spec: they go back towards its own."""
        self.batches += 1
        seed = f"{self.seed}/{self.batches}"
        for share in (0.5, 0.5, 0):
            try:
                return self.sampler.draw(count, seed)
            except SamplingError as failure:
                if failure.diagnostics[0].code != "where-failed":
                    raise
                self.move(share * self.vector)
        return self.sampler.draw(count, seed)

    def step(self, batch: Sequence[Traced], rewards: Rewards) -> None:
        """Make the examples with the higher rewards more likely."""
        values = checked_rewards(rewards, len(batch))
        if batch and self.can_learn:
            self.ascent.climb(self._gradient(batch, values))
            self.move(self.ascent.vector)

    def move(self, target: Tensor) -> None:
        """Go to `target`, or as far towards it as is allowed."""
        self.vector, self.weights = self.towards(target)
        self.ascent.vector.copy_(self.vector)
        self.sampler.set_weights(self.weights)

    def towards(self, target: Tensor) -> tuple[Tensor, Weights]:
        """A point on the way to `target` at which the expected size is finite."""
        vector = target.clamp(-LIMIT, LIMIT)
        for _ in range(RETREATS):
            weights = self.parameters.weights(vector)
            if self.program.is_finite(weights):
                return vector, weights
            vector = (vector + self.vector) / 2
        return self.vector, self.weights

    def state(self) -> State:
        return {"ascent": self.ascent.state(), "batches": self.batches}

    def restore(self, state: State) -> None:
        self.ascent.restore(state["ascent"])
        self.batches = state["batches"]
        self.move(self.ascent.vector)

    def _gradient(self, batch: Sequence[Traced], rewards: Tensor) -> Tensor:
        if self.plan.entropy:
            with torch.no_grad():
                surprise = -self.parameters.log_probability(self.vector, batch)
            rewards = rewards + self.plan.entropy * surprise
        return self.parameters.score(self.vector, batch, self.ascent.advantages(rewards))
