"""How sure it is that a parameter should move."""

import torch
from torch import Tensor

from genc.runtime.learning.checkpoints import State


class Evidence:
    """Gradients summed by fold of dev, with older ones fading by the factor `memory`.

    Two kinds of chance can make a gradient: which examples were generated, and which happen to be
    in dev. Time averages out only the first. The second shows as disagreement between the folds.
    """

    def __init__(self, folds: int, size: int, memory: float = 1.0) -> None:
        self.memory = memory
        self.sums = torch.zeros(folds, size, dtype=torch.float64)
        self.noise = torch.zeros(size, dtype=torch.float64)

    def add(self, gradients: Tensor, noise: Tensor) -> None:
        """A gradient for each fold, and the variance that sampling gives their sum."""
        self.sums = self.memory * self.sums + gradients
        self.noise = self.memory**2 * self.noise + noise

    def strength(self, pooled) -> Tensor:
        """Each parameter's gradient, in standard errors."""
        variance = torch.maximum(pooled(len(self.sums) * self.sums.var(0)), self.noise)
        return self.sums.sum(0) / variance.sqrt().clamp(min=1e-12)

    def state(self) -> State:
        return {"sums": self.sums, "noise": self.noise}

    def restore(self, state: State) -> None:
        self.sums, self.noise = state["sums"], state["noise"]
