"""From Python values to tensors, and small operations on padded ones."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from genc.runtime.decoding.arrays import padded_array

UNKNOWN = 0

IMPOSSIBLE = -1e4
"""The logit of what cannot happen. It is finite, so that no gradient becomes NaN."""

T = TypeVar("T", bound=Hashable)
Tensors = dict[str, Tensor]


class Vocabulary(Generic[T]):
    """Numbers its items from 1, and gives anything else `UNKNOWN`."""

    def __init__(self, items: Iterable[T]) -> None:
        self.items = list(items)
        self._numbers = {item: number for number, item in enumerate(self.items, 1)}

    def __len__(self) -> int:
        return len(self.items) + 1

    def __getitem__(self, number: int) -> T:
        return self.items[number - 1]

    def number(self, item: T) -> int:
        return self._numbers.get(item, UNKNOWN)


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def padded(rows: Sequence[Sequence[int]], fill: int = 0) -> Tensor:
    return torch.from_numpy(padded_array(rows, fill))


def length_mask(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """For states [n, words, width] and k masks [n, k, words], the means [n, k, width]."""
    weights = mask.to(states.dtype)
    return weights @ states / weights.sum(-1, keepdim=True).clamp(min=1)


def attend(scores: Tensor, states: Tensor, mask: Tensor) -> Tensor:
    """For k rows of scores [n, k, words], the weighted means of the states [n, k, width]."""
    return scores.masked_fill(~mask[:, None], IMPOSSIBLE).softmax(-1) @ states


def log_probability(logits: Tensor, chosen: Tensor) -> Tensor:
    return logits.log_softmax(-1).gather(-1, chosen[..., None]).squeeze(-1)


def best_known(logits: Tensor) -> Tensor:
    return logits[..., 1:].argmax(-1) + 1


def zero_embedding(count: int, width: int) -> nn.Embedding:
    """An embedding that changes nothing until it is trained, and whose row 0 never does."""
    embedding = nn.Embedding(count, width, padding_idx=0)
    nn.init.zeros_(embedding.weight)
    return embedding


def enlarged(old: Tensor, filling: Tensor) -> Tensor:
    """A copy of `filling`, which is no smaller in any dimension, with `old` in its corner."""
    new = filling.clone()
    new[tuple(map(slice, old.shape))] = old
    return new
