"""What is checked of each generated example before a model sees it."""

from collections.abc import Iterable, Sequence

from genc.compiler.example import Example, Traced
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.tasks import get_task


class Audit:
    """Refuses examples that do not fit the task, and counts those that are test inputs."""

    def __init__(self, plan: TaskPlan, test: Iterable[Example]) -> None:
        self.plan = plan
        self.task = get_task(plan)
        self.test_texts = frozenset(example.text for example in test)
        self.leaked = 0

    def __call__(self, generated: list[Traced]) -> list[Traced]:
        require_fit(self.plan, generated)
        self.leaked += sum(example.text in self.test_texts for example in generated)
        return generated


def require_fit(plan: TaskPlan, generated: Sequence[Example]) -> None:
    misfit = get_task(plan).misfit
    for example in generated:
        if reason := misfit(example):
            message = f"the generated {example.text!r:.80} does not fit the task: {reason}"
            fix = "change what `start` yields, or the kind of the task"
            raise error("misfit", message, plan.at(), fix)
