"""Climbing a noisy reward: the γ and μ lines of Algorithm 1."""

from collections.abc import Sequence

import torch
from torch import Tensor

from genc.compiler.plans.training import TunePlan
from genc.dsl.diagnostics import error
from genc.runtime.tuning.optimizers import make_optimizer
from genc.runtime.tuning.state import State

Rewards = Sequence[float] | Tensor


class Ascent:
    """A vector that starts at zero, its optimiser, and the running mean of the reward."""

    def __init__(self, size: int, plan: TunePlan) -> None:
        self.plan = plan
        self.vector = torch.zeros(size, dtype=torch.float64)
        self.optimizer = make_optimizer(plan.optimizer, [self.vector], plan.lr, plan.prior)
        self.baseline: float | None = None

    def advantages(self, rewards: Tensor) -> Tensor:
        """reward - μ, after which μ takes these rewards in. It starts at the first mean."""
        mean = rewards.mean().item()
        before = mean if self.baseline is None else self.baseline
        self.baseline = self.plan.baseline * before + (1 - self.plan.baseline) * mean
        return rewards - before

    def climb(self, gradient: Tensor) -> None:
        self.vector.grad = -gradient
        self.optimizer.step()

    def state(self) -> State:
        optimizer = self.optimizer.state_dict()
        return {"vector": self.vector, "optimizer": optimizer, "baseline": self.baseline}

    def restore(self, state: State) -> None:
        self.vector.copy_(state["vector"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.baseline = state["baseline"]


def checked_rewards(rewards: Rewards, count: int) -> Tensor:
    try:
        values = torch.as_tensor(rewards, dtype=torch.float64, device="cpu").detach()
    except (TypeError, ValueError):
        raise error("bad-rewards", "rewards must be a list or a tensor of numbers") from None
    if values.shape != (count,):
        message = f"a batch of {count} examples got rewards of shape {tuple(values.shape)}"
        raise error("bad-rewards", message, fix="give one number per example, not their mean")
    if not values.isfinite().all():
        message = "a reward is NaN or infinite"
        raise error("bad-rewards", message, fix="give a finite number for every example")
    return values
