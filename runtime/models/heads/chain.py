"""A conditional random field over BIO tags, in which `I` can only continue its own span."""

import torch
from torch import Tensor, nn

from genc.runtime.decoding.spans import OUTSIDE, begin_tag, is_inside
from genc.runtime.models.tensors import IMPOSSIBLE


class Chain(nn.Module):
    forbidden: Tensor

    def __init__(self, slots: int) -> None:
        super().__init__()
        tags = range(begin_tag(slots))
        forbidden = [[is_inside(b) and a not in (b - 1, b) for b in tags] for a in tags]
        self.register_buffer("forbidden", torch.tensor(forbidden), persistent=False)
        self.learnt = nn.Parameter(torch.zeros(len(tags), len(tags)))

    def moves(self) -> Tensor:
        """The score of each [tag, next tag]. A text starts as if after `OUTSIDE`."""
        return self.learnt.masked_fill(self.forbidden, IMPOSSIBLE)

    def forward(self, scores: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The log-probability of each row of tags, given scores [n, words, tags]."""
        moves = self.moves()
        scores = scores.log_softmax(-1).clamp(min=-30)  # Keeps the sums below within range.
        previous = nn.functional.pad(tags[:, :-1], (1, 0), value=OUTSIDE)
        path = scores.gather(2, tags[..., None]).squeeze(2) + moves[previous, tags]
        return ((path - _log_normalisers(scores.exp(), moves.exp())) * mask).sum(1)


def _log_normalisers(odds: Tensor, moves: Tensor) -> Tensor:
    """The forward algorithm, rescaled at each word: their sum is the log partition function."""
    totals, expected = [], moves[OUTSIDE]
    for step in odds.unbind(1):
        reached = expected * step
        totals.append(reached.sum(1, keepdim=True))
        expected = (reached / totals[-1]) @ moves
    return torch.cat(totals, 1).log()
