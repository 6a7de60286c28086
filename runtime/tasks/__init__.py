"""What a target means and how predictions are scored. Nothing here imports torch."""

from collections.abc import Iterable

from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error, one_of
from genc.runtime.tasks.classify import Classify
from genc.runtime.tasks.seq2seq import Seq2Seq
from genc.runtime.tasks.tag import Tag
from genc.runtime.tasks.task import Task
from genc.runtime.tasks.tuples import Tuples

__all__ = ["TASKS", "Task", "for_examples", "get_task"]

TASKS: dict[str, type[Task]] = {
    "seq2seq": Seq2Seq,
    "classify": Classify,
    "tag": Tag,
    "tuples": Tuples,
}


def get_task(plan: TaskPlan, examples: Iterable[Example] = ()) -> Task:
    """The examples, like the plan, may show that texts have several labels."""
    kind, multilabel = TASKS[plan.kind], for_examples(plan, examples).multilabel
    if multilabel and not kind.general_multilabel:
        message = f"a `{plan.kind}` task has no labels, so it cannot be `multilabel`"
        raise error("bad-entry", message, plan.at("multilabel"), "use `classify` or `tag`")
    known = {**kind.general, **kind.general_multilabel, **kind.special}
    if plan.metric is not None and plan.metric not in known:
        message = f"a `{plan.kind}` task has no metric `{plan.metric}`"
        raise error("unknown-metric", message, plan.at("metric"), one_of(plan.metric, known))
    default = next(iter(kind.general_multilabel if multilabel else kind.general))
    return kind(plan.metric or default, multilabel)


def for_examples(plan: TaskPlan, examples: Iterable[Example]) -> TaskPlan:
    """The plan with what the examples settle. Saved with a model, it gives the same task again."""
    lists = (isinstance(example.target, list | tuple) for example in examples)
    if TASKS[plan.kind].general_multilabel and any(lists):
        return evolve(plan, multilabel=True)
    return plan
