"""The votes on held-out real decisions, added up once so that new weights cost one product."""

import torch
from attrs import frozen
from torch import Tensor
from torch.nn.functional import embedding_bag

NOISE = 0.02
"""The chance that an answer is a guess, whatever the votes. It bounds one wrong label's loss."""


def chance(right: Tensor, total: Tensor, base: Tensor, doubt: float = 1.0) -> Tensor:
    """Of an answer, from its votes and all the votes. Its base rate counts as `doubt` votes."""
    return (1 - NOISE) * (right + doubt * base) / (total + doubt) + NOISE * base


@frozen
class Ballots:
    """The votes on one question. Each table has a column for each held-out decision."""

    votes: Tensor
    """A row for each example and each answer that it gives, in the order of the examples."""
    voters: Tensor
    """Each row's example."""
    given: Tensor
    """Each row's answer."""
    judges: Tensor
    """Each column's real example."""
    wanted: Tensor
    """Each column's true answer."""
    base: Tensor
    """The base rate of each column's true answer."""

    def by_example(self, examples: int) -> tuple[Tensor, Tensor]:
        """With a row for each example: its votes for the true answer, and all its votes."""
        rows = torch.arange(len(self.votes))
        right = self.votes * (self.given[:, None] == self.wanted)
        right, total = (summed(each, rows, self.voters, examples) for each in (right, self.votes))
        return right, total

    def by_judge(self, values: Tensor, judges: int) -> Tensor:
        """Adds up the columns of each real example."""
        return values.new_zeros(*values.shape[:-1], judges).index_add(-1, self.judges, values)


def summed(
    table: Tensor, rows: Tensor, groups: Tensor, count: int, weights: Tensor | None = None
) -> Tensor:
    """For each of `count` groups, the sum of its rows of the table. `groups` is in rising order."""
    starts = torch.searchsorted(groups, torch.arange(count))
    return embedding_bag(rows, table, starts, mode="sum", per_sample_weights=weights)
