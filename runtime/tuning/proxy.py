"""A cheap stand-in for the model, whose loss on each held-out real example has a closed form."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from attrs import frozen
from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.tuning.decisions import Question, decisions
from genc.runtime.tuning.neighbours import Neighbours, chance
from genc.runtime.tuning.quotes import quotes
from genc.runtime.tuning.traces import indices
from genc.runtime.tuning.views import Stated, Vectors

SURPLUS = 10

MOST_WORDS = 64
"""Of a longer text or target, only this many words vote."""


@frozen
class Ballots:
    """Each example's votes on held-out real decisions: a row per example, a column per decision."""

    right: Tensor
    total: Tensor
    base: Tensor
    judges: Tensor
    """Each decision's real example."""

    def losses(self, weights: Tensor) -> Tensor:
        """Minus the log-probability of each real example. Several rows of weights give as many."""
        weights = weights.float()
        return self.losses_from(weights @ self.right, weights @ self.total)

    def losses_from(self, right: Tensor, total: Tensor) -> Tensor:
        losses = -chance(right, total, self.base).log()
        sums = losses.new_zeros(*losses.shape[:-1], int(self.judges.max()) + 1)
        return sums.index_add(-1, self.judges, losses)


class Proxy:
    """Nearest neighbours among the real examples and the generated ones, in that order.

    `weights` says how much each counts. Only the first `judges` real examples are held out.
    """

    def __init__(
        self,
        task: Task,
        real: Sequence[Example],
        generated: Sequence[Example],
        weights: Tensor,
        judges: int,
        vectors: Vectors | None = None,
    ) -> None:
        self.left_out = quotes([e.text for e in real], [e.text for e in generated])
        known: dict[Question, list[Stated]] = defaultdict(list)
        owners: dict[Question, list[int]] = defaultdict(list)
        for owner, example in enumerate([*real, *generated]):
            for decision in decisions(task, example, MOST_WORDS):
                known[decision.question].append((example.text, decision))
                owners[decision.question].append(owner)
        self.questions: dict[Question, Neighbours] = {}
        self.judges = judges
        for question, stated in known.items():
            if owners[question][0] < judges:
                neighbours = Neighbours(stated, indices(owners[question]), len(weights), vectors)
                neighbours.fit(self._judged(neighbours), self.left_out, weights)
                self.questions[question] = neighbours

    def ballots(self, weights: Tensor) -> Ballots:
        right, total, base, judges = [], [], [], []
        for neighbours in self.questions.values():
            judged = self._judged(neighbours)
            answers, owners = neighbours.answers[judged], neighbours.owners[judged]
            left_out = [self.left_out[owner] for owner in owners.tolist()]
            first = len(total)
            for block, votes in neighbours.votes(neighbours.known[: len(judged)], left_out):
                total.append(neighbours.by_example(votes))
                votes *= neighbours.answers[:, None] == answers[block]
                right.append(neighbours.by_example(votes))
            usual = torch.cat([weights.float() @ block for block in total[first:]]).median()
            for block in (*right[first:], *total[first:]):
                block *= min(1, SURPLUS / max(float(usual), 1e-9))
            base.append(neighbours.base[answers])
            judges.append(owners)
        return Ballots(torch.cat(right, 1), torch.cat(total, 1), torch.cat(base), torch.cat(judges))

    def _judged(self, neighbours: Neighbours) -> Tensor:
        return (neighbours.owners < self.judges).nonzero()[:, 0]
