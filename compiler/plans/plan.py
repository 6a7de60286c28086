"""A spec's whole experiment."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.task import TaskPlan
from genc.compiler.plans.training import TrainPlan, TunePlan


@frozen
class Plan:
    task: TaskPlan | None
    model: ModelPlan
    train: TrainPlan
    tune: TunePlan
    sweep: Mapping[str, Sequence[str]]
    """For each swept key, its values as expressions: `f"{key}={value}"` is an override."""
