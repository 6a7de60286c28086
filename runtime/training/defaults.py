"""What `model auto` and the unwritten entries of `train` come to, for a task and its data."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Any

from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.grammar import Grammar
from genc.compiler.plans.model import ModelPlan
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.training import ENTRIES_READ, TrainPlan
from genc.dsl.diagnostics import error
from genc.runtime.data.splits import Splits
from genc.runtime.drafting.english import is_english
from genc.runtime.harvesting.rules import has_harvest
from genc.runtime.tasks import for_examples, get_task

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

KERNEL_EXAMPLES, KERNEL_POOL = 12_000, 2_500
"""The most real and generated examples for `model kernel`, whose memory grows as their square."""

_KERNEL_CHARACTERS = 250_000

_HARVEST_POOLS = 4
"""A harvest has thousands of real texts, and each helps. So many pools meet most of them."""

_FROM_SCRATCH = {"hidden", "embeddings", "copy", "numbers"}
_NETWORK = {"dropout", "word_dropout", "attention", "characters", "frozen"}
_GRADIENT = {"lr", "optimizer", "l2", "decay", "warmup", "blend"}

_EPOCHS, _MOST_STEPS = 6, 6_000
_REAL_EPOCHS, _LEAST_REAL_STEPS = 20, 100
_BATCH_CHARACTERS = 4_000


def settled(plan: Plan, splits: Splits) -> Plan:
    """The plan with nothing left to choose. Settling it again changes nothing."""
    assert plan.task
    plan = evolve(plan, task=for_examples(plan.task, [*splits.train, *splits.dev]))
    model = _model(plan, splits) if plan.model.kind == "auto" else plan.model
    if model.kind == "kernel" and not model.name:
        model = evolve(model, name=_encoder(splits.train))
    if model.kind == "kernel" or model.kernel_labels:
        _check_kernel(evolve(plan, model=model), splits)
    if plan.train.blend and not model.is_fine_tuned:
        message = "only models that are fine-tuned from the same pretrained one can be blended"
        raise error("unused-entry", message, plan.train.at("blend"), "remove `blend`")
    return evolve(plan, model=model, train=_train(plan.train, model, splits))


def for_arm(plan: Plan, arm: str, splits: Splits) -> Plan:
    if plan.share_of(arm) < 1 or "steps" in plan.train.written:
        return plan
    steps = real_steps(plan, len(splits.train) + len(splits.dev))
    return evolve(plan, train=evolve(plan.train, steps=steps))


def generated_count(plan: Plan, share: float) -> int:
    """How many generated examples an arm with this share of real ones draws."""
    drawn = (plan.train.warmup + plan.train.steps) * plan.train.batch
    if plan.model.kind == "kernel":
        return min(drawn, KERNEL_POOL) if share < 1 else 0
    return ceil(drawn * (1 - share))


def kernel_pool(plan: Plan, share: float, grammar: Grammar) -> tuple[int, int]:
    """The most examples and characters that kernel regression draws."""
    pools = _HARVEST_POOLS if plan.model.kind == "kernel" and has_harvest(grammar) else 1
    return pools * min(KERNEL_POOL, generated_count(plan, share)), pools * _KERNEL_CHARACTERS


def may_blend(plan: Plan, grammar: Grammar) -> bool:
    """Whether `auto` may choose a blend. A harvest was labelled by a blended model already."""
    return "blend" not in plan.train.written and not has_harvest(grammar)


def real_steps(plan: Plan, count: int) -> int:
    """For real examples alone. A pretrained model learns a few of them long before a grammar."""
    enough = max(_LEAST_REAL_STEPS, _REAL_EPOCHS * count // plan.train.batch)
    return min(plan.train.steps, enough) if plan.model.is_fine_tuned else plan.train.steps


def _model(plan: Plan, splits: Splits) -> ModelPlan:
    """An entry that only one kind of model reads asks for that kind."""
    assert plan.task
    model, task = plan.model, get_task(plan.task)
    from_scratch = task.writes_text or model.written & _FROM_SCRATCH
    if model.embeddings or (from_scratch and not (model.name or model.frozen)):
        return evolve(model, kind="lstm")
    name = model.name or _encoder(splits.train)
    kernel = len(splits.train) + len(splits.dev) <= KERNEL_EXAMPLES and _has_labels(plan, splits)
    if task.predicts_spans:
        return evolve(model, kind="pretrained", name=name, kernel_labels=kernel)
    kernel = kernel and not _need_of_steps(plan) and not _has_arguments(splits.train)
    return evolve(model, kind="kernel" if kernel else "pretrained", name=name)


def _check_kernel(plan: Plan, splits: Splits) -> None:
    assert plan.task
    kind, count = plan.model.kind, len(splits.train) + len(splits.dev)
    if plan.task.kind != ("classify" if kind == "kernel" else "tag") or not _has_labels(
        plan, splits
    ):
        cause = "it gives the labels of `classify`, or with `kernel_labels` those of `tag`"
    elif count > KERNEL_EXAMPLES:
        cause = f"it takes {KERNEL_EXAMPLES:,} real examples, and there are {count:,}"
    elif kind == "kernel" and (need := _need_of_steps(plan)):
        cause = f"it takes no training steps, which {need} needs"
    else:
        return
    message = f"kernel regression does not suit this spec: {cause}"
    raise error("unsuitable-model", message, plan.model.at(), "write `model auto`")


def _has_labels(plan: Plan, splits: Splits) -> bool:
    assert plan.task
    return any(map(get_task(plan.task).target_labels, splits.train))


def _need_of_steps(plan: Plan) -> str | None:
    """What the spec asks for that only a network can give."""
    entries = plan.model.written & (_NETWORK | _FROM_SCRATCH) | plan.train.written & _GRADIENT
    methods = {*map(plan.method_of, plan.train.compare)} & ENTRIES_READ.keys()
    return next((f"`{name}`" for name in sorted(entries | methods)), None)


def _encoder(train: Sequence[Example]) -> str:
    return ENGLISH if is_english([example.text for example in train[:2000]]) else MULTILINGUAL


def _has_arguments(train: Sequence[Example]) -> bool:
    """Whether spans mark a relation's arguments, and are not slots that some texts have."""
    roles = {frozenset(span.label for span in example.spans) for example in train}
    return len(roles) <= 2 and all(roles)


def _train(plan: TrainPlan, model: ModelPlan, splits: Splits) -> TrainPlan:
    count, usual = len(splits.train) + len(splits.dev), TrainPlan()
    chosen: dict[str, Any] = {"real": max(usual.real, round(count / (count + 2_000), 2))}
    least = usual.steps
    if model.kind == "kernel":
        chosen["real"] = 0.5
    elif model.is_fine_tuned:
        length = fmean(len(example.text) for example in splits.train)
        batch = max(2, min(usual.batch // 2, int(_BATCH_CHARACTERS / max(1, length))))
        chosen |= {"batch": batch, "decay": 0.9, "refit": 0.6}
        least = 400
    chosen["steps"] = min(
        max(least, _EPOCHS * count // chosen.get("batch", usual.batch)), _MOST_STEPS
    )
    return evolve(plan, **{key: chosen[key] for key in chosen.keys() - plan.written})


def describe_model(plan: Plan) -> str:
    """A settled plan's model, in a few words."""
    model, steps = plan.model, f"{plan.train.warmup + plan.train.steps:,} steps"
    if model.kind == "kernel":
        return f"kernel regression on {model.name}"
    if model.kind != "pretrained":
        return f"{model.kind}, {steps}"
    how = f"frozen under an LSTM, {steps}" if model.frozen else f"fine-tuned for {steps}"
    return f"{model.name}, {how}" + ", with kernel regression for labels" * model.kernel_labels
