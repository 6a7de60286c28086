"""What heads may expect of an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from genc.runtime.models.tensors import IMPOSSIBLE, Tensors, length_mask, padded
from genc.runtime.text.words import Passage


class Encoded(NamedTuple):
    states: Tensor
    """[passages, words, width]"""
    mask: Tensor
    """[passages, words], false on padding. An empty text has one blank word."""
    summary: Tensor
    """[passages, width]"""


class Encoder(nn.Module, ABC):
    width: int
    learning_rate: float

    @abstractmethod
    def inputs(self, passages: Sequence[Passage]) -> Tensors: ...

    @abstractmethod
    def forward(self, inputs: Tensors) -> Encoded: ...

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return ()


class Reader(nn.Module, ABC):
    """The part of an encoder that puts word vectors [passages, words, width] in context."""

    width: int
    learning_rate: float

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        return {}

    @abstractmethod
    def forward(self, vectors: Tensor, inputs: Tensors) -> Encoded: ...


def word_inputs(passages: Sequence[Passage]) -> Tensors:
    marks = padded([passage.marks() for passage in passages])
    lengths = torch.tensor([max(1, len(passage.words)) for passage in passages])
    return {"marks": marks, "mask": length_mask(lengths, marks.shape[1])}


def max_pooled(states: Tensor, mask: Tensor) -> Encoded:
    return Encoded(states, mask, states.masked_fill(~mask[..., None], IMPOSSIBLE).max(1).values)
