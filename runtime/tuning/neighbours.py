"""The decisions on one question, each of which votes on the decisions that resemble it."""

from collections.abc import Iterator, Sequence, Set

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from genc.runtime.tuning.ballots import Ballots, chance, summed
from genc.runtime.tuning.descent import descend
from genc.runtime.tuning.traces import indices, numbered
from genc.runtime.tuning.views import FeatureView, Stated, Vectors, VectorView, View

_ASKED, _VOTING = 300, 3000
"""How many decisions are asked about, and how many vote, to fit the scales."""

_SCALE_PRIOR = 10.0
"""A standard deviation."""

_BLOCK = 2**21
"""The most votes that are held at once."""


class Neighbours:
    """A kernel classifier. A vote is its example's weight times exp(Σ scale · cosine + bias).

    `owners` gives each decision's example, in rising order. The real examples come first, and
    `left_out[i]` holds the examples that may not vote on real example i.
    """

    def __init__(
        self,
        known: Sequence[Stated],
        owners: Tensor,
        left_out: Sequence[Set[int]],
        examples: int,
        vectors: Vectors | None,
    ) -> None:
        self.known, self.owners, self.left_out, self.examples = known, owners, left_out, examples
        self.answers, self.names = numbered(decision.answer for _, decision in known)
        self.is_real = owners < len(left_out)
        counts = self.answers[self.is_real].bincount(minlength=len(self.names)) + 1
        self.base = counts / counts.sum()
        places = range(len(known[0][1].views))
        self.views: list[View] = [FeatureView(place, known, self.answers) for place in places]
        self.views += [VectorView(vectors, known)] if vectors else []
        self.scales, self.bias = torch.zeros(len(self.views)), torch.zeros(())

    def fit(self, weights: Tensor) -> None:
        """Sets the scales to those that best predict held-out real decisions.

        The weight of the real examples is free here, so that a generator with wrong labels
        cannot hide what the answers depend on.
        """
        random = torch.Generator().manual_seed(0)
        asked = torch.randperm(int(self.is_real.sum()), generator=random)[:_ASKED]
        # Heavy decisions always vote. Light ones are drawn by lot, and stand for the others.
        mass = weights[self.owners].float()
        odds = (_VOTING * mass / mass.sum()).clamp(max=1)
        voters = (torch.rand(len(odds), generator=random) < odds).nonzero()[:, 0]
        stated = [self.known[place] for place in asked.tolist()]
        cosines = torch.stack([view.cosines(stated)[view.rows[voters]] for view in self.views])
        barred = self._barred([self.left_out[owner] for owner in self.owners[asked].tolist()])
        allowed = (mass / odds / mass.sum())[voters, None] * ~barred[self.owners[voters]]
        agreeing = allowed * (self.answers[voters, None] == self.answers[asked])
        base, is_real = self.base[self.answers[asked]], self.is_real[voters, None]

        def loss(point: Tensor) -> Tensor:
            logits = (point[2:].abs() @ cosines.flatten(1)).view_as(allowed)
            votes = _votes(logits + (point[0] + point[1] * is_real))
            chances = chance((votes * agreeing).sum(0), (votes * allowed).sum(0), base)
            return (point / _SCALE_PRIOR).square().sum() / 2 - chances.log().sum()

        start = torch.cat([torch.zeros(2), torch.full((len(self.views),), 2.0)])
        point = descend(loss, start, longest_step=2)
        # The votes keep their fitted sum, even if the real examples alone earned it.
        raised = mass @ (point[1] * self.is_real).exp() / mass.sum()
        self.bias, self.scales = point[0] + (raised / mass.sum()).log(), point[2:].abs()

    def votes(
        self, asked: Sequence[Stated], left_out: Sequence[Set[int]]
    ) -> Iterator[tuple[slice, Tensor]]:
        """Blocks of `asked`, with every known decision's vote on them, before examples' weights."""
        width = max(16, _BLOCK // len(self.known))
        firsts = indices([0, *(int(view.rows.max()) + 1 for view in self.views)]).cumsum(0)
        rows = torch.stack([*(view.rows for view in self.views), self.owners], 1) + firsts
        for start in range(0, len(asked), width):
            block = slice(start, start + width)
            scaled = zip(self.views, self.scales, strict=True)
            tables = [view.cosines(asked[block]).mul_(scale) for view, scale in scaled]
            tables.append(torch.where(self._barred(left_out[block]), -torch.inf, self.bias))
            yield block, _votes(embedding_bag(rows, torch.cat(tables), mode="sum"))

    def ballots(self, judges: int) -> Ballots:
        """The votes on the decisions of the first `judges` real examples."""
        owners, kinds = self.owners[self.owners < judges], len(self.names)
        pairs, groups = torch.unique(self.owners * kinds + self.answers, return_inverse=True)
        groups, order = groups.sort(stable=True)
        table = torch.empty(len(pairs), len(owners))
        left_out = [self.left_out[owner] for owner in owners.tolist()]
        for block, votes in self.votes(self.known[: len(owners)], left_out):
            table[:, block] = summed(votes, order, groups, len(pairs))
        wanted = self.answers[: len(owners)]
        return Ballots(table, pairs // kinds, pairs % kinds, owners, wanted, self.base[wanted])

    def _barred(self, left_out: Sequence[Set[int]]) -> Tensor:
        distinct = {id(examples): examples for examples in left_out}
        barred = torch.zeros(self.examples, len(distinct), dtype=torch.bool)
        for column, examples in enumerate(distinct.values()):
            barred[indices(list(examples)), column] = True
        return barred[:, numbered(map(id, left_out))[0]]


def _votes(logits: Tensor) -> Tensor:
    """The bounds keep sums finite, and products away from subnormal numbers, which are slow."""
    return logits.clamp_(-30, 60).exp_()
