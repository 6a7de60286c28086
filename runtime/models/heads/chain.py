"""A conditional random field over BIO tags, in which `I` can only continue its own span."""

import torch
from torch import Tensor, nn

from genc.runtime.models.tensors import IMPOSSIBLE

OUTSIDE = 0


def begin_tag(slot: int) -> int:
    """The tag of a span's first word. The next number tags its other words."""
    return 1 + 2 * slot


def slot_of(tag: int) -> int:
    return (tag - 1) // 2


def is_inside(tag: int) -> bool:
    return tag != OUTSIDE and tag % 2 == 0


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

    def decode(self, scores: Tensor, mask: Tensor) -> list[list[int]]:
        """Viterbi: the likeliest tags of each row, padded."""
        moves = self.moves()
        best, origins = scores[:, 0] + moves[OUTSIDE], []
        stay = torch.arange(len(moves), device=scores.device)
        for step, live in zip(scores.unbind(1)[1:], mask[..., None].unbind(1)[1:], strict=True):
            top, origin = (best[:, None] + moves.T).max(2)
            best = torch.where(live, top + step, best)
            origins.append(torch.where(live, origin, stay))
        path = [best.argmax(1, keepdim=True)]
        for origin in reversed(origins):
            path.append(origin.gather(1, path[-1]))
        return torch.cat(path[::-1], 1).tolist()


def _log_normalisers(odds: Tensor, moves: Tensor) -> Tensor:
    """The forward algorithm, rescaled at each word: their sum is the log partition function."""
    totals, expected = [], moves[OUTSIDE]
    for step in odds.unbind(1):
        reached = expected * step
        totals.append(reached.sum(1, keepdim=True))
        expected = (reached / totals[-1]) @ moves
    return torch.cat(totals, 1).log()
