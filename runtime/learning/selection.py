"""Choosing the checkpoint on dev."""

from collections.abc import Sequence
from math import sqrt

from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.learning.learner import Learner
from genc.runtime.tasks import Task
from genc.runtime.tuning.state import State


class Selection:
    """Keeps the latest checkpoint that is within a standard error of the best.

    On a small dev set the very best is mostly the luckiest, and often an early, worse one.
    """

    def __init__(self, learner: Learner, task: Task, dev: Sequence[Example]) -> None:
        self.learner = learner
        self.task = task
        self.dev = dev
        self.best = 0.0
        self.score = 0.0
        self.chosen: dict[str, Tensor] = {}

    def consider(self) -> float:
        """Score the model as it is now."""
        score = self.task.score(self.learner.model.predict(self.dev), self.dev)
        self.best = max(self.best, score)
        variance = max(self.best * (1 - self.best), 1 / len(self.dev))
        if score >= self.best - sqrt(variance / len(self.dev)) - 1e-9:
            self.score, self.chosen = score, self.learner.snapshot()
        return score

    def adopt(self) -> None:
        self.learner.model.load_state_dict(self.chosen)

    def state(self) -> State:
        return {"best": self.best, "score": self.score, "chosen": self.chosen}

    def restore(self, state: State) -> None:
        self.best, self.score, self.chosen = state["best"], state["score"], state["chosen"]
