"""What a model may expect of a head."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.tensors import Tensors
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import Passage, Words

Facts = dict[str, Any]


class Head(nn.Module, ABC):
    """Built as `Head(width, plan, **facts)`, from the encoder's width and its own survey."""

    growing: ClassVar[Sequence[str]] = ()
    """The facts that may gain items at their end, while the weights for the others stay."""

    @classmethod
    @abstractmethod
    def survey(
        cls, task: Task, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        """What the head must know of the data, as JSON values."""

    @classmethod
    def extended(cls, facts: Mapping[str, Any], more: Facts) -> Facts:
        """`facts`, with what a survey of more examples has found."""
        return {
            key: _joined(fact, more[key]) if key in cls.growing else fact
            for key, fact in facts.items()
        }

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
    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Prediction]: ...

    def merge(self, parts: Sequence[Prediction]) -> Prediction:
        """One prediction from those for an example's passages."""
        return parts[0]


def _joined(old: Any, new: Any) -> Any:
    if isinstance(old, list):
        known = set(map(label_text, old))
        return old + [item for item in new if label_text(item) not in known]
    return new | old if isinstance(old, dict) else max(old, new)
