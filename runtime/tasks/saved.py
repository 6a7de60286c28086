"""A task as it is stored with a model."""

from typing import Any, Self

from attrs import asdict, fields_dict, frozen

from genc.compiler.plans.task import TaskPlan


@frozen
class SavedTask:
    """A task without its data, whose paths mean nothing where the model is used."""

    kind: Any
    metric: str | None
    input: str
    target: str
    spans: str = "spans"
    multilabel: bool = False

    @classmethod
    def of(cls, plan: TaskPlan) -> Self:
        return cls(**{name: getattr(plan, name) for name in fields_dict(cls)})

    def plan(self) -> TaskPlan:
        return TaskPlan(**asdict(self))
