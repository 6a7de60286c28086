"""What a target means and how predictions are scored. Nothing here imports torch."""

from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error, one_of
from genc.runtime.tasks.classify import Classify
from genc.runtime.tasks.seq2seq import Seq2Seq
from genc.runtime.tasks.tag import Tag
from genc.runtime.tasks.task import Task
from genc.runtime.tasks.tuples import Tuples

__all__ = ["TASKS", "Task", "get_task"]

TASKS: dict[str, type[Task]] = {
    "seq2seq": Seq2Seq,
    "classify": Classify,
    "tag": Tag,
    "tuples": Tuples,
}


def get_task(plan: TaskPlan) -> Task:
    kind = TASKS[plan.kind]
    known = [*kind.general, *kind.special]
    if plan.metric is not None and plan.metric not in known:
        message = f"a `{plan.kind}` task has no metric `{plan.metric}`"
        raise error("unknown-metric", message, plan.at("metric"), one_of(plan.metric, known))
    return kind(plan.metric or known[0])
