"""One arm of one repeat, from a spec and its data to a scored model."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from random import Random

import torch
from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.training import ARMS, Method, TrainPlan
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.learning.audit import Audit, require_fit
from genc.runtime.learning.fallback import is_in_doubt, overtakes
from genc.runtime.learning.learner import Learner
from genc.runtime.learning.loop import Training
from genc.runtime.learning.outcome import Evaluation, Outcome, Progress
from genc.runtime.learning.rules import RULES, Rule, Setting
from genc.runtime.learning.selection import Selection
from genc.runtime.learning.session import Session
from genc.runtime.models import build_model
from genc.runtime.tuning.blackbox import make_tuner

__all__ = ["ARMS", "train_arm"]

SURVEY_LIMIT = 20_000
"""At most this many generated examples are read for the model's vocabulary."""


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
    seed = f"{compiled.plan.train.seed}/{repeat}"
    with torch.random.fork_rng():
        session = Session(progress, checkpoint)
        training = _prepare(compiled, splits, arm, seed)
        rule, schedule = training.rule, training.schedule
        session.resume(training)
        session.train(training, until=schedule.refit)
        if is_in_doubt(training):
            rival = _prepare(compiled, splits, "real", seed)
            if overtakes(rival, training):
                training, session.checkpoint = rival, None  # The file must stay this arm's own.
        session.train(training, until=schedule.total)
        return _outcome(training, rule, splits.test, session)


def method_of(arm: str, plan: Plan) -> Method:
    if arm == "tuned":
        return plan.tune.kind
    return next((method for method in RULES if method == arm), "none")


def _prepare(compiled: Compiled, splits: Splits, arm: str, seed: str) -> Training:
    plan, task = compiled.plan, task_of(compiled)
    program = compiled.link(lambda: splits.train)
    tuner = make_tuner(program, evolve(plan.tune, kind=method_of(arm, plan)), seed)
    real = {"real": 1.0, "generated": 0.0}.get(arm, plan.train.real)
    guide, judge = _uses_of_dev(splits, plan, seed)
    setting = Setting(tuner, task, splits.train, guide, real, seed)
    kind = RULES[tuner.plan.kind]
    rule = kind(setting) if real < 1 and kind.suits(setting) else Rule(setting)

    audit = Audit(task, splits.test or ())
    labelled = [*splits.train, *splits.dev] if plan.train.refit else splits.train
    generated = _survey(rule, plan.train)
    require_fit(task, generated)
    torch.manual_seed(Random(seed).getrandbits(63))
    learner = Learner(build_model(task, plan.model, labelled, generated), plan.train)
    return Training(rule, Selection(learner, audit.task, judge), audit, splits.dev)


def _survey(rule: Rule, plan: TrainPlan) -> Sequence[Example]:
    count = min(SURVEY_LIMIT, ceil((plan.warmup + plan.steps) * plan.batch * (1 - rule.real)))
    return rule.tuner.sampler.draw(count, f"{rule.setting.seed}/survey")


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


def _outcome(
    training: Training, rule: Rule, test: Sequence[Example] | None, session: Session
) -> Outcome:
    evaluation = _evaluate(training, test) if test else None
    return Outcome(
        model=training.learner.model.eval(),
        program=rule.tuner.program,
        weights=rule.tuner.weights,
        curve=training.curve,
        dev=training.selection.score,
        test=evaluation,
        evidence=rule.evidence(),
        gave_up=training.rule is not rule,
        leaked=training.audit.leaked,
        seconds=session.seconds,
    )


def _evaluate(training: Training, test: Sequence[Example]) -> Evaluation:
    learner, task = training.learner, training.audit.task
    predictions = learner.model.predict(test)
    scores = task.scores(predictions, test)
    loss = -learner.log_likelihoods(test).mean().item()
    return Evaluation(scores[task.metric], scores, loss, predictions)
