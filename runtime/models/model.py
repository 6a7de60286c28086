"""What a model is: something that predicts, and gives any target a probability."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from attrs import frozen
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.runtime.decoding.predictor import Predictor, by_length
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.tensors import Tensors
from genc.runtime.tasks.prediction import Prediction

_CHARACTERS_AT_ONCE = 6_000

_HASTE = 20
"""How many times the learning rate of a pretrained body the layers on top of it get."""


class Model(nn.Module, Predictor):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint

    @abstractmethod
    def log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        """log p(y|x) of each example, on the CPU, without dropout and without gradients."""

    def predict_raw(self, examples: Sequence[Example]) -> list[Prediction]:
        with self.evaluating(), torch.no_grad():
            return super().predict_raw(examples)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        was_training = self.training
        self.eval()
        try:
            yield
        finally:
            self.train(was_training)


@frozen
class Batch:
    inputs: Tensors
    targets: Tensors
    size: int


class Network(Model):
    """A model that learns by gradient steps."""

    learning_rate: float
    """A good default for Adam."""

    @abstractmethod
    def batch(self, examples: Sequence[Example]) -> Batch:
        """Tensors on the model's device. In training mode, this draws the word dropout."""

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """log p(y|x) of each example, whatever else is in the batch."""

    def log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        found = torch.empty(len(examples))
        with self.evaluating(), torch.no_grad():
            for group in by_length(examples, _CHARACTERS_AT_ONCE):
                found[group] = self(self.batch([examples[index] for index in group])).cpu()
        return found

    def parameter_groups(self, lr: float) -> list[dict[str, Any]]:
        """What to give an optimiser: new layers learn faster than a pretrained body under them."""
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        tuned = set(self.fine_tuned())
        groups = [
            {"params": [p for p in trained if p in tuned], "lr": lr},
            {"params": [p for p in trained if p not in tuned], "lr": lr * (_HASTE if tuned else 1)},
        ]
        return [group for group in groups if group["params"]]

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        """The parameters that come pretrained."""
        return ()

    def placed(self, tensors: Tensors) -> Tensors:
        device = next(self.parameters()).device
        return {name: tensor.to(device) for name, tensor in tensors.items()}
