"""One arm of one repeat, from a spec and its data to a scored model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from time import perf_counter

import torch
from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.training import ARMS, Method
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.learning.audit import Audit
from genc.runtime.learning.blackbox import make_tuner
from genc.runtime.learning.checkpoints import load_state, save_state
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.loop import Training
from genc.runtime.learning.outcome import Evaluation, Outcome, Progress, largest_moves
from genc.runtime.learning.rules import RULES, Rule, Setting
from genc.runtime.learning.selection import Selection
from genc.runtime.learning.tuner import Tuner
from genc.runtime.models import build_model

__all__ = ["ARMS", "train_arm"]

SURVEY_LIMIT = 20_000
"""At most this many generated examples are read for the model's vocabulary."""

SECONDS_BETWEEN_REPORTS = 0.25
SECONDS_BETWEEN_CHECKPOINTS = 5.0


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
    with torch.random.fork_rng():
        started = perf_counter()
        training = _prepare(compiled, splits, arm, f"{compiled.plan.train.seed}/{repeat}")
        if checkpoint and checkpoint.exists():
            state = load_state(checkpoint)
            training.restore(state["training"])
            started -= state["seconds"]
        _train(training, started, progress, checkpoint)
        return _outcome(training, splits.test, started)


def method_of(arm: str, plan: Plan) -> Method:
    if arm == "tuned":
        return plan.tune.kind
    return next((method for method in RULES if method == arm), "none")


def _prepare(compiled: Compiled, splits: Splits, arm: str, seed: str) -> Training:
    plan, task = compiled.plan, task_of(compiled)
    program = compiled.link(lambda: splits.train)
    real = {"real": 1.0, "generated": 0.0}.get(arm, plan.train.real)
    tuner = make_tuner(program, evolve(plan.tune, kind=method_of(arm, plan)), seed)
    guide, judge = _uses_of_dev(splits, plan, seed)
    audit = Audit(task, splits.test or ())
    if real < 1:
        audit.require_fit(tuner.sampler.draw(plan.train.batch, seed))
    kind = RULES[tuner.plan.kind] if real < 1 else Rule
    rule = kind(Setting(tuner, task, splits.train, guide, real, seed))
    generated = _survey(tuner, plan, seed) if real < 1 else []
    audit.require_fit(generated)

    torch.manual_seed(Random(seed).getrandbits(63))
    labelled = [*splits.train, *splits.dev] if plan.train.refit else splits.train
    learner = Learner(build_model(task, plan.model, labelled, generated), plan.train)
    return Training(rule, Selection(learner, audit.task, judge), audit, splits.dev)


def _survey(tuner: Tuner, plan: Plan, seed: str) -> Sequence[Example]:
    count = min(SURVEY_LIMIT, (plan.train.warmup + plan.train.steps) * plan.train.batch)
    return tuner.sampler.draw(count, f"{seed}/survey")


def _uses_of_dev(splits: Splits, plan: Plan, seed: str) -> tuple[list[Example], list[Example]]:
    """The examples that may steer the generator, and those that score checkpoints.

    With no test set the dev score is the verdict, so an arm must not have steered by the
    examples that give it. Every arm is then scored on the same half.
    """
    dev = Random(f"{seed}/dev").sample(splits.dev, len(splits.dev))
    steered = any(RULES[method_of(arm, plan)].uses_dev for arm in plan.train.compare)
    if splits.test is not None or not steered:
        return dev, dev
    return dev[: len(dev) // 2], dev[len(dev) // 2 :]


def _train(
    training: Training,
    started: float,
    progress: Callable[[Progress], None] | None,
    checkpoint: Path | None,
) -> None:
    reported, saved = 0.0, perf_counter()
    for loss in training.run():
        now = perf_counter()
        if checkpoint and training.is_paused and now - saved >= SECONDS_BETWEEN_CHECKPOINTS:
            save_state({"training": training.state(), "seconds": now - started}, checkpoint)
            saved = perf_counter()
        if progress and (training.is_paused or now - reported >= SECONDS_BETWEEN_REPORTS):
            progress(_progress(training, loss))
            reported = perf_counter()


def _progress(training: Training, loss: float) -> Progress:
    tuner = training.rule.tuner
    scores = [point.dev for point in training.curve if point.dev is not None]
    moved = largest_moves(tuner.program.sites, tuner.program.written, tuner.weights, count=3)
    dev = scores[-1] if scores else None
    return Progress(training.step, training.schedule.total, loss, dev, moved)


def _outcome(training: Training, test: Sequence[Example] | None, started: float) -> Outcome:
    evaluation = _evaluate(training, test) if test else None
    return Outcome(
        model=training.learner.model.eval(),
        program=training.rule.tuner.program,
        weights=training.rule.tuner.weights,
        curve=training.curve,
        dev=training.selection.score,
        test=evaluation,
        evidence=training.rule.evidence(),
        leaked=training.audit.leaked,
        seconds=perf_counter() - started,
    )


def _evaluate(training: Training, test: Sequence[Example]) -> Evaluation:
    learner, task = training.learner, training.audit.task
    predictions = learner.model.predict(test)
    scores = task.scores(predictions, test)
    loss = -learner.log_likelihoods(test).mean().item()
    return Evaluation(scores[task.metric], scores, loss, predictions)
