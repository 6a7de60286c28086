"""What a model may expect of a head."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.tensors import Tensors
from genc.runtime.text.words import Passage, Words

Facts = dict[str, Any]


class Head(nn.Module, ABC):
    """Built as `Head(width, plan, **facts)`, from the encoder's width and its own survey."""

    @classmethod
    @abstractmethod
    def survey(
        cls, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        """What the head must know of the data, as JSON values."""

    def lacks(self, example: Example) -> str | None:
        return None

    def read(self, example: Example, words: Words) -> list[Passage]:
        """At least one reading for the encoder, none of which depends on the target."""
        return [Passage(example, words)]

    @abstractmethod
    def targets(self, passages: Sequence[Passage]) -> Tensors: ...

    @abstractmethod
    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        """Each passage's term of log p(y|x)."""

    @abstractmethod
    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Example]: ...

    def merge(self, parts: Sequence[Example]) -> Example:
        """One prediction from those for an example's passages."""
        return parts[0]
