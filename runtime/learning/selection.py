"""Choosing the checkpoint on dev."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, stdev

from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.learning.checkpoints import State
from genc.runtime.learning.learner import Learner
from genc.runtime.models import Model
from genc.runtime.tasks import Task

FOLDS = 10
CLEAR_LEAD = 0.05
"""On a small dev set even a large lead is uncertain, but betting against it costs more."""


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


def clearly_better(first: Model, second: Model, task: Task, dev: Sequence[Example]) -> bool:
    """Whether `first` leads on dev by a standard error, taken over folds, or by `CLEAR_LEAD`."""
    ours, theirs = first.predict(dev), second.predict(dev)
    folds = [slice(fold, None, FOLDS) for fold in range(min(FOLDS, len(dev)))]
    leads = [task.score(ours[f], dev[f]) - task.score(theirs[f], dev[f]) for f in folds]
    return fmean(leads) > min(CLEAR_LEAD, stdev(leads) / sqrt(len(leads)))
