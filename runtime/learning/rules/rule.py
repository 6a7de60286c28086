"""What the training loop asks of a tuning rule."""

from collections.abc import Sequence
from typing import ClassVar

from attrs import frozen
from torch import Tensor

from genc.compiler.example import Example, Traced
from genc.compiler.plans.task import TaskPlan
from genc.runtime.learning.learner import Learner
from genc.runtime.tuning.state import State
from genc.runtime.tuning.tuner import Tuner


@frozen
class Setting:
    """All that a rule may use. `guide` is the part of dev that it may steer by."""

    tuner: Tuner
    task: TaskPlan
    train: Sequence[Example]
    guide: Sequence[Example]
    real: float
    seed: str


class Rule:
    """The rule `none`, under which the generator stays as written. Others override `tune`."""

    uses_dev: ClassVar[bool] = False
    may_give_up: ClassVar[bool] = False
    """Whether the arm drops the generator if a model does better on dev without it."""

    @classmethod
    def suits(cls, setting: Setting) -> bool:
        """Whether the rule has what it needs. If not, the generator stays as written."""
        return bool(setting.guide) or not cls.uses_dev

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.tuner = setting.tuner
        self.real = setting.real
        """The share of real examples in a batch."""

    def draw(self, learner: Learner, step: int, count: int) -> list[Traced]:
        """The generated examples for step number `step`, which is negative in the warm-up."""
        return self.tuner.sample(count)

    def tune(
        self, learner: Learner, step: int, generated: Sequence[Traced], log_likelihoods: Tensor
    ) -> None:
        """Move the generator. The model has just taken step number `step`, on these examples."""

    def evidence(self) -> list[float] | None:
        """See `Outcome.evidence`."""
        return None

    def state(self) -> State:
        return {"tuner": self.tuner.state()}

    def restore(self, state: State) -> None:
        self.tuner.restore(state["tuner"])
