"""One arm of one repeat, from a spec and its data to a scored model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from attrs import evolve
from msgspec import structs

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.harvesting.rules import SAW_DEV
from genc.runtime.models.model import Model
from genc.runtime.models.paired import Paired
from genc.runtime.tasks import Task, get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.forms import in_nfc
from genc.runtime.training.blending import blend
from genc.runtime.training.defaults import for_arm, may_blend, settled
from genc.runtime.training.gate import Tally
from genc.runtime.training.kernels import fit_kernel
from genc.runtime.training.monitor import Monitor
from genc.runtime.training.networks import NetworkTraining
from genc.runtime.training.outcome import Evaluation, Measurement, Outcome, Progress
from genc.runtime.training.stages import Stages, plan_stages


def train_arm(
    compiled: Compiled,
    splits: Splits,
    arm: str,
    repeat: int,
    progress: Callable[[Progress], None] | None = None,
    checkpoint: Path | None = None,
) -> Outcome:
    """The result depends on the first four arguments alone. The arms of a repeat share seeds.

    Training goes on from the file `checkpoint` if it exists, and writes it now and then.
    """
    compiled = evolve(compiled, plan=for_arm(settled(compiled.plan, splits), arm, splits))
    seed, monitor = f"{compiled.plan.train.seed}/{repeat}", Monitor(progress, checkpoint)
    with torch.random.fork_rng():
        stages = plan_stages(compiled, splits, arm, seed)
        model, held_out, curve, blended = fit_model(compiled, stages, arm, seed, monitor)
    task, generated, test = get_task(task_of(compiled)), stages.late.generated, splits.test
    for example in stages.late.real if stages.late.share else ():
        generated.gate.tally.exposure.add(task, example)
    learnt = {"train.real": stages.late.share} | ({"train.blend": blended} if blended else {})
    return Outcome(
        plan=compiled.plan,
        model=model.eval(),
        program=generated.program,
        weights=generated.weights,
        settings=learnt if compiled.plan.method_of(arm) == "auto" else {},
        share=stages.late.share,
        findings=stages.findings,
        curve=curve,
        dev=_evaluation(task, held_out, stages.dev),
        steered=stages.steered or (stages.late.share < 1 and SAW_DEV in compiled.source.text),
        test=_evaluation(task, model.predict(test), test) if test else None,
        test_loss=_loss(model, test) if test else None,
        tally=generated.gate.tally,
        seconds=monitor.seconds,
    )


class Fit(NamedTuple):
    model: Model
    held_out: Sequence[Prediction]
    """For dev, from before the model trained on it."""
    curve: Sequence[Measurement] = ()
    blend: float = 0.0
    """The one that `auto` chose."""


def fit_model(compiled: Compiled, stages: Stages, arm: str, seed: str, monitor: Monitor) -> Fit:
    plan = compiled.plan
    if plan.model.kind == "kernel":
        monitor.report(0, 1, None, [], stages.late.generated)
        return _fit_kernels(plan, stages)
    training = NetworkTraining(plan, stages.relinked(compiled), seed, monitor)
    training.run()
    fit = Fit(training.model, training.held_out, training.state.curve)
    if plan.model.is_fine_tuned and 0 < stages.late.share < 1:
        if plan.train.blend:
            blend(training, plan.train.blend)
        elif plan.method_of(arm) == "auto" and may_blend(plan, compiled.grammar):
            fit = fit._replace(blend=blend(training, None))
    return _with_labels(fit, _fit_kernels(plan, stages)) if plan.model.kernel_labels else fit


def _fit_kernels(plan: Plan, stages: Stages) -> Fit:
    early, late = stages.early, stages.late
    # Both stages draw much the same examples, which are counted once.
    uncounted = evolve(early.generated, gate=evolve(early.generated.gate, tally=Tally()))
    model = fit_kernel(plan, evolve(early, generated=uncounted) if plan.train.refit else early)
    held_out = model.predict(stages.dev)
    return Fit(fit_kernel(plan, late) if plan.train.refit else model, held_out)


def _with_labels(spans: Fit, labels: Fit) -> Fit:
    pairs = zip(spans.held_out, labels.held_out, strict=True)
    held_out = [structs.replace(tagged, target=labelled.target) for tagged, labelled in pairs]
    return spans._replace(model=Paired(spans.model, labels.model), held_out=held_out)


def _evaluation(
    task: Task, predictions: Sequence[Prediction], gold: Sequence[Example]
) -> Evaluation:
    scores = task.scores(predictions, gold)
    return Evaluation(scores[task.metric], scores, predictions, gold)


def _loss(model: Model, test: Sequence[Example]) -> float:
    """From an even sample of a large test set, as it takes a second pass of the model."""
    sample = test[:: 1 + len(test) // 1000]
    return -model.log_likelihoods([in_nfc(example)[0] for example in sample]).mean().item()
