"""What the training loop asks of a method that tunes at every step."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from attrs import frozen
from torch import Tensor
from torch.optim import Optimizer

from genc.compiler.example import Example, Traced
from genc.runtime.models.model import Network
from genc.runtime.tuning.state import State
from genc.runtime.tuning.tuner import Tuner


@frozen
class Update:
    """A step that the model has just taken, with log pθ(y|x) of its generated examples."""

    number: int
    model: Network
    optimizer: Optimizer
    generated: Sequence[Traced]
    log_likelihoods: Tensor


class Online(ABC):
    uses_dev: ClassVar[bool] = False

    def __init__(self, tuner: Tuner, train: Sequence[Example], dev: Sequence[Example]) -> None:
        self.tuner = tuner
        self.train = train
        self.dev = dev

    @abstractmethod
    def tune(self, update: Update) -> None:
        """Move the generator."""

    def state(self) -> State:
        return {"tuner": self.tuner.state()}

    def restore(self, state: State) -> None:
        self.tuner.restore(state["tuner"])
