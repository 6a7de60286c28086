"""A stand-in for the model that needs no training: it counts which answers follow which cues.

A neural model shows whether an example helps only once it has learnt enough to tell, and wrong
labels can keep it from ever getting there. Counts show it at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.learning.audit import require_fit
from genc.runtime.learning.cues import Pair, cued_answers

DOUBT = 1.0
"""Added to each cue's count, so that a cue seldom seen is only partly learnt."""


class Understudy:
    """p(answer | cue) = count(cue, answer) / (count(cue) + DOUBT), judged on folds of dev.

    Its loss is the Brier score of each cue by itself. That score is proper, so a generator that
    matches the real data has nothing to gain by making its examples easier.
    """

    def __init__(
        self, task: TaskPlan, train: Sequence[Example], folds: Sequence[Sequence[Example]]
    ) -> None:
        self.task = task
        self.pairs: dict[Pair, int] = defaultdict(count().__next__)
        self.cues: dict[str, int] = defaultdict(count().__next__)
        self.cue_of: list[int] = []
        self.folds = [self._numbered(fold) for fold in folds]
        self.train = self._numbered(train)

    def benefits(self, batch: Sequence[Example]) -> Tensor:
        """Fitted to train and `batch`, how fast each fold's loss falls per example's weight."""
        require_fit(self.task, batch)
        rows = [self._numbered([example]) for example in batch]
        self.cue_of += [self.cues[cue] for cue, _ in list(self.pairs)[len(self.cue_of) :]]
        counts = self._counts(np.concatenate([self.train, *rows]))
        totals = self._per_cue(counts) + DOUBT
        learnt = counts / totals
        slopes = []
        for fold in self.folds:
            wanted = self._counts(fold)
            errors = wanted - learnt * self._per_cue(wanted)
            slopes.append((errors - self._per_cue(errors * learnt)) / totals)
        flat, ends = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        uses = sparse.csr_array((np.ones(len(flat)), flat, ends), (len(rows), len(counts)))
        return torch.from_numpy(uses @ np.stack(slopes, 1)).T

    def _numbered(self, examples: Sequence[Example]) -> NDArray[np.int64]:
        pairs = [self.pairs[pair] for e in examples for pair in cued_answers(self.task, e)]
        return np.array(pairs, dtype=np.int64)

    def _counts(self, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.bincount(pairs, minlength=len(self.pairs)).astype(np.float64)

    def _per_cue(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each pair, the sum of `values` over the pairs that share its cue."""
        cue_of = np.asarray(self.cue_of)
        return np.asarray(np.bincount(cue_of, values)[cue_of], np.float64)
