"""The usual network: an encoder under a head."""

from collections.abc import Iterable, Sequence
from itertools import islice

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.encoders.encoder import Encoder
from genc.runtime.models.heads.head import Head
from genc.runtime.models.model import Batch, Network
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import Passage, split


class Composed(Network):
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

    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        readings = self._readings(examples)
        passages = [passage for reading in readings for passage in reading]
        encoded = self.encoder(self.placed(self.encoder.inputs(passages)))
        parts = iter(self.head.predict(encoded, passages))
        return [self.head.merge(list(islice(parts, len(reading)))) for reading in readings]

    def _readings(self, examples: Sequence[Example]) -> list[list[Passage]]:
        characters = bool(self.blueprint.plan.characters)
        return [self.head.read(example, split(example.text, characters)) for example in examples]
