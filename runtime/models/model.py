"""What training asks of a model, and the usual way to be one: an encoder under a head."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from attrs import frozen
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.encoders.encoder import Encoder
from genc.runtime.models.heads.head import Head
from genc.runtime.models.tensors import Tensors
from genc.runtime.text.words import Passage, split

# Bounds on a batch while predicting.
_MAX_EXAMPLES = 256
_MAX_CHARACTERS = 20_000

_HASTE = 20
"""How many times the learning rate of a pretrained body the layers on top of it get."""


@frozen
class Batch:
    inputs: Tensors
    targets: Tensors
    size: int


class Model(nn.Module, ABC):
    learning_rate: float
    """A good default for Adam."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint

    @abstractmethod
    def batch(self, examples: Sequence[Example]) -> Batch:
        """Tensors on the model's device. In training mode, this draws the word dropout."""

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """log p(y|x) of each example, whatever else is in the batch."""

    @abstractmethod
    def predict_batch(self, examples: Sequence[Example]) -> list[Example]: ...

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

    def lacks(self, example: Example) -> str | None:
        """What every training input had beside its text, and this one has not."""
        return None

    def predict(self, examples: Sequence[Example]) -> list[Example]:
        """The likeliest output for each text. Only `classify` reads the spans given."""
        was_training = self.training
        self.eval()
        predictions: dict[int, Example] = {}
        with torch.no_grad():
            for group in by_length(examples):
                predicted = self.predict_batch([examples[index] for index in group])
                predictions.update(zip(group, predicted, strict=True))
        self.train(was_training)
        return [predictions[index] for index in range(len(examples))]

    def placed(self, tensors: Tensors) -> Tensors:
        device = next(self.parameters()).device
        return {name: tensor.to(device) for name, tensor in tensors.items()}


def by_length(
    examples: Sequence[Example], characters: int = _MAX_CHARACTERS
) -> Iterator[list[int]]:
    """Groups of positions whose texts are about as long, so that little is padding."""
    order = iter(sorted(range(len(examples)), key=lambda index: -len(examples[index].text)))
    for longest in order:
        room = characters // (len(examples[longest].text) + 1)
        yield [longest, *islice(order, min(room, _MAX_EXAMPLES - 1))]


class Composed(Model):
    """Any encoder serves any task: the head says what to read and what the states mean."""

    def __init__(self, blueprint: Blueprint, encoder: Encoder, head: Head) -> None:
        super().__init__(blueprint)
        self.encoder = encoder
        self.head = head
        self.learning_rate = encoder.learning_rate

    def fine_tuned(self) -> Iterable[nn.Parameter]:
        return self.encoder.fine_tuned()

    def lacks(self, example: Example) -> str | None:
        return self.head.lacks(example)

    def batch(self, examples: Sequence[Example]) -> Batch:
        readings = self._readings(examples)
        passages = [passage for reading in readings for passage in reading]
        owners = torch.tensor([index for index, reading in enumerate(readings) for _ in reading])
        inputs = self.encoder.inputs(passages) | {"owners": owners}
        return Batch(self.placed(inputs), self.placed(self.head.targets(passages)), len(examples))

    def forward(self, batch: Batch) -> Tensor:
        parts: Tensor = self.head(self.encoder(batch.inputs), batch.targets)
        return parts.new_zeros(batch.size).index_add(0, batch.inputs["owners"], parts)

    def predict_batch(self, examples: Sequence[Example]) -> list[Example]:
        readings = self._readings(examples)
        passages = [passage for reading in readings for passage in reading]
        encoded = self.encoder(self.placed(self.encoder.inputs(passages)))
        parts = iter(self.head.predict(encoded, passages))
        return [self.head.merge(list(islice(parts, len(reading)))) for reading in readings]

    def _readings(self, examples: Sequence[Example]) -> list[list[Passage]]:
        characters = bool(self.blueprint.plan.characters)
        return [self.head.read(example, split(example.text, characters)) for example in examples]
