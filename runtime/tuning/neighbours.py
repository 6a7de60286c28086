"""The decisions on one question, each of which votes on the decisions that resemble it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import count

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from genc.runtime.tuning.descent import descend
from genc.runtime.tuning.traces import indices
from genc.runtime.tuning.views import FeatureView, Stated, Vectors, VectorView, View

NOISE = 0.02
"""The chance that an answer is a guess, whatever the votes. It bounds one wrong label's loss."""

_SAMPLE = 300, 3000
"""How many decisions are asked about, and how many vote, to fit the weights of the views."""

_BLOCK = 2**22
"""The most similarities that are held at once."""


def chance(right: Tensor, total: Tensor, base: Tensor) -> Tensor:
    """Of an answer, from its votes, all the votes and its base rate, which counts as one vote."""
    return (1 - NOISE) * (right + base) / (total + 1) + NOISE * base


class Neighbours:
    """A kernel classifier. A vote is its example's weight times exp(Σ scale · cosine + bias).

    `owners` gives each decision's example, in rising order.
    """

    def __init__(
        self, known: Sequence[Stated], owners: Tensor, examples: int, vectors: Vectors | None
    ) -> None:
        self.known, self.owners, self.examples = known, owners, examples
        numbers: dict[str, int] = defaultdict(count().__next__)
        self.answers = indices([numbers[decision.answer] for _, decision in known])
        self.names = list(numbers)
        places = range(len(known[0][1].views))
        self.views: list[View] = [FeatureView(place, known, self.answers) for place in places]
        self.views += [VectorView(vectors, known)] if vectors else []
        self.scales, self.bias = torch.zeros(len(self.views)), torch.zeros(())
        self.base = torch.ones(len(self.names)) / len(self.names)

    def fit(self, judged: Tensor, left_out: Sequence[Set[int]], weights: Tensor) -> None:
        """Sets the scales to those that best predict the `judged` decisions.

        `left_out[i]` holds the examples that may not vote on example i.
        """
        counts = self.answers[self.owners < len(left_out)].bincount(minlength=len(self.names))
        self.base = (counts + 1) / (counts + 1).sum()
        random = torch.Generator().manual_seed(0)
        judged = judged[torch.randperm(len(judged), generator=random)[: _SAMPLE[0]]]
        # Heavy decisions always vote. Light ones are drawn by lot, and stand for the others.
        is_real = self.owners < len(left_out)
        mass = weights[self.owners].float()
        odds = (_SAMPLE[1] * mass / mass.sum()).clamp(max=1)
        voters = (torch.rand(len(odds), generator=random) < odds).nonzero()[:, 0]
        asked = [self.known[place] for place in judged.tolist()]
        cosines = torch.stack([view.cosines(asked)[view.rows[voters]] for view in self.views])
        barred = self._barred([left_out[owner] for owner in self.owners[judged].tolist()])
        allowed = (mass / odds / mass.sum())[voters, None] * ~barred[self.owners[voters]]
        agreeing = allowed * (self.answers[voters, None] == self.answers[judged])
        base, flat = self.base[self.answers[judged]], cosines.flatten(1)

        def loss(point: Tensor) -> Tensor:
            biases = point[0] + point[1] * is_real[voters, None]
            votes = _votes((point[2:].abs() @ flat).view_as(allowed) + biases)
            chances = chance((votes * agreeing).sum(0), (votes * allowed).sum(0), base)
            return point.square().sum() / 200 - chances.log().sum()

        start = torch.cat([torch.zeros(2), torch.full((len(self.views),), 2.0)])
        point = descend(loss, start, steps=20, longest_step=2)
        self.bias, self.scales = point[0] - mass.sum().log(), point[2:].abs()

    def votes(
        self, asked: Sequence[Stated], left_out: Sequence[Set[int]]
    ) -> Iterator[tuple[slice, Tensor]]:
        """Blocks of `asked`, with every known decision's vote on them, before examples' weights."""
        width = max(16, _BLOCK // len(self.known))
        for start in range(0, len(asked), width):
            block = slice(start, start + width)
            scaled = zip(self.views, self.scales, strict=True)
            tables = [view.cosines(asked[block]).mul_(scale) for view, scale in scaled]
            tables.append(torch.where(self._barred(left_out[block]), -1e4, self.bias))
            firsts = indices([0, *map(len, tables[:-1])]).cumsum(0)
            rows = torch.stack([*(view.rows for view in self.views), self.owners], 1) + firsts
            yield block, _votes(embedding_bag(rows, torch.cat(tables), mode="sum"))

    def by_example(self, votes: Tensor) -> Tensor:
        starts = torch.searchsorted(self.owners, torch.arange(self.examples))
        return embedding_bag(torch.arange(len(votes)), votes, starts, mode="sum")

    def _barred(self, left_out: Sequence[Set[int]]) -> Tensor:
        barred = torch.zeros(len(left_out), self.examples, dtype=torch.bool)
        for row, examples in zip(barred, left_out, strict=True):
            row[indices(list(examples))] = True
        return barred.T.contiguous()


def _votes(logits: Tensor) -> Tensor:
    """The bounds keep sums finite, and products away from subnormal numbers, which are slow."""
    return logits.clamp(-30, 60).exp()
