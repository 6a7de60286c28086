"""Fitting `model kernel` to a stage's examples."""

from collections import Counter
from collections.abc import Sequence

from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.plans.plan import Plan
from genc.dsl.diagnostics import error
from genc.runtime.devices import device_for
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.building import frozen_encoder
from genc.runtime.models.heads.label import survey_labels
from genc.runtime.models.kernel import Kernel, names_of
from genc.runtime.tasks.labels import labels_in
from genc.runtime.tasks.tag import has_label
from genc.runtime.training.defaults import kernel_pool
from genc.runtime.training.stages import Stage


def fit_kernel(plan: Plan, stage: Stage) -> Kernel:
    """The generated examples weigh as much in all as their share says, but none weighs more than
    a real example."""
    assert plan.task
    pool = stage.generated.pool(*kernel_pool(plan, stage.share, stage.generated.program.grammar))
    drawn = stage.generated.gate.admit(pool)
    real, generated = (_labelled(plan, each) for each in (stage.real, [*drawn.values()]))
    labels = survey_labels([*real, *generated])
    given = [*(real if stage.share else ()), *names_of(labels)]

    known = {example.text for example in given}
    novel = [example for example in generated if example.text not in known]
    copies = Counter(map(_identity, novel))
    distinct = {_identity(example): example for example in novel}
    odds = (1 - stage.share) / stage.share if stage.share else float("inf")
    each = odds * len(real) / max(1, len(generated))
    weights = [1.0] * len(given) + [min(1.0, each * copies[key]) for key in distinct]

    if not weights:
        message = "every generated example copies a dev or a test text, so none can be trained on"
        raise error(
            "leak", message, plan.task.at(), "write `closed = true` in the task to allow it"
        )
    task = (
        plan.task
        if plan.task.kind == "classify"
        else evolve(plan.task, kind="classify", metric=None)
    )
    facts = {"labels": labels, "size": len(weights)}
    blueprint = Blueprint(task, plan.model.as_kernel(), [], "classify", facts)
    kernel = Kernel(blueprint, frozen_encoder(plan.model)).to(device_for(plan.model))
    kernel.fit([*given, *distinct.values()], weights, len(given))
    return kernel


def _labelled(plan: Plan, examples: Sequence[Example]) -> Sequence[Example]:
    assert plan.task
    return examples if plan.task.kind == "classify" else [*filter(has_label, examples)]


def _identity(example: Example) -> tuple[str, tuple[str, ...]]:
    return example.text, labels_in(example.target)
