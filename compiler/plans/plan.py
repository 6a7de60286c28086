"""A spec's whole experiment."""

from collections.abc import Mapping, Sequence
from typing import get_args

from attrs import frozen

from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.compiler.plans.training import Method, TrainPlan, TunePlan


@frozen
class Plan:
    task: TaskPlan | None
    model: ModelPlan
    train: TrainPlan
    tune: TunePlan
    sweep: Mapping[str, Sequence[str]]
    """For each swept key, its values as expressions: `f"{key}={value}"` is an override."""

    def method_of(self, arm: str) -> Method:
        """How an arm moves the generator."""
        if arm == "tuned":
            return self.tune.kind
        return next((method for method in get_args(Method) if method == arm), "none")

    def share_of(self, arm: str) -> float:
        """An arm's share of real examples, before any tuning."""
        return {"real": 1.0, "generated": 0.0}.get(arm, self.train.real)
