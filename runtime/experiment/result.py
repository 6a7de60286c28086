"""From what each job found to the report on all of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import sqrt
from statistics import fmean
from typing import Any

from msgspec import Struct

from genc.compiler.example import Example
from genc.compiler.plans.plan import Plan
from genc.runtime.data.splits import Splits
from genc.runtime.experiment.intervals import verdicts
from genc.runtime.experiment.learnt import averaged, tuning_of
from genc.runtime.experiment.points import Point
from genc.runtime.experiment.report import FORMAT, Arm, Curve, Mistake, Report, Tuning
from genc.runtime.review.records import Review
from genc.runtime.tasks import Task, get_task
from genc.runtime.training.defaults import describe_model
from genc.runtime.training.outcome import Evaluation, Outcome

_MISTAKES = 30

_REMOVED = {
    "test in train": "training examples were left out, as their texts are in test.",
    "test in dev": "dev examples were left out, as their texts are in test.",
    "train in dev": "dev examples were left out, as their texts are in train.",
}


class Result(Struct):
    """One job's share of the report. `arm` has a single repeat."""

    arm: Arm
    metric: str
    model: str
    examples: dict[str, int]
    notes: list[str]
    tuning: Tuning | None
    mistakes: list[Mistake]
    dev_mistakes: list[Mistake]
    tuned: str = ""
    review: Review | None = None


def describe(name: str, outcome: Outcome, splits: Splits) -> Result:
    assert outcome.plan.task
    task, test = get_task(outcome.plan.task), splits.test or ()
    return Result(
        arm=_arm(outcome),
        metric=task.metric,
        model=describe_model(outcome.plan),
        examples={"train": len(splits.train), "dev": len(outcome.dev.gold), "test": len(test)},
        notes=[
            *(f"{count:,} {_REMOVED[cause]}" for cause, count in splits.removed.items()),
            *outcome.tally.exposure.unknown_labels(task, test, "test examples"),
        ],
        tuning=None if outcome.plan.method_of(name) == "none" else tuning_of(name, outcome),
        mistakes=list(islice(_mistakes(outcome.test, task), _MISTAKES)),
        dev_mistakes=list(islice(_mistakes(outcome.dev, task), _MISTAKES)),
    )


def combine(point: Point, results: Mapping[str, Sequence[Result]]) -> Report:
    """`results` has a result per repeat for each arm."""
    arms = {name: _joined([result.arm for result in each]) for name, each in results.items()}
    dev_size = next(iter(results.values()))[0].examples["dev"]
    chosen = _choose(point.compiled.plan, arms, dev_size)
    first = results[chosen][0]
    tuning = {name: arm for name, arm in arms.items() if results[name][0].tuning}
    tuned = "tuned" if "tuned" in tuning else _best_on_dev(tuning) if tuning else None
    return Report(
        format=FORMAT,
        metric=first.metric,
        scored_on="test" if arms[chosen].test else "dev",
        spec=point.compiled.source.name,
        overrides=list(point.compiled.overrides),
        settings=point.settings,
        examples=first.examples,
        model=first.model,
        notes=[*dict.fromkeys([*first.notes, *(results[tuned][0].notes if tuned else ())])],
        verdicts=verdicts({name: arm.scores for name, arm in arms.items()}),
        chosen=chosen,
        arms=arms,
        tuning=averaged([r.tuning for r in results[tuned] if r.tuning]) if tuned else None,
        mistakes=first.mistakes,
        dev_mistakes=first.dev_mistakes,
        review=next((each[0].review for each in results.values() if each[0].review), None),
    )


def _choose(plan: Plan, arms: Mapping[str, Arm], dev_size: int) -> str:
    """`auto` has weighed all the labels, so a few dev examples overrule it only by a clear lead.
    No arm wins by a dev score that it was steered by."""
    fair = {name: arm for name, arm in arms.items() if not arm.steered}
    best = _best_on_dev(fair or arms)
    auto = next((name for name in reversed(list(arms)) if plan.method_of(name) == "auto"), best)
    scores = [fmean(arms[name].dev) for name in (best, auto)]
    variance = sum(max(score * (1 - score), 1 / dev_size) for score in scores) / dev_size
    return best if scores[0] - scores[1] > 2 * sqrt(variance) else auto


def _best_on_dev(arms: Mapping[str, Arm]) -> str:
    """A tie goes to the arm that is listed later."""
    return max(reversed(list(arms)), key=lambda name: fmean(arms[name].dev))


def _arm(outcome: Outcome) -> Arm:
    steps, loss, dev = ([getattr(m, key) for m in outcome.curve] for key in ("step", "loss", "dev"))
    arm = Arm(
        test=[],
        dev=[outcome.dev.score],
        seconds=[outcome.seconds],
        withheld=[outcome.tally.withheld],
        curves=[Curve(steps, loss, dev, [outcome.share] * len(steps))],
        gave_up=[outcome.share == 1 > outcome.plan.train.real and bool(outcome.settings)],
        steered=outcome.steered,
    )
    if test := outcome.test:
        arm.test, arm.test_loss, arm.leaked = (
            [test.score],
            [outcome.test_loss],
            [outcome.tally.leaked],
        )
        arm.metrics = {metric: [score] for metric, score in test.scores.items()}
    return arm


def _joined(repeats: Sequence[Arm]) -> Arm:
    def joined(field: str) -> Any:
        if field == "steered":
            return repeats[0].steered
        if field == "metrics":
            return {m: [each.metrics[m][0] for each in repeats] for m in repeats[0].metrics}
        return [entry for each in repeats for entry in getattr(each, field)]

    return Arm(*map(joined, Arm.__struct_fields__))


def _mistakes(evaluation: Evaluation | None, task: Task) -> Iterator[Mistake]:
    if evaluation:
        for predicted, gold in zip(evaluation.predictions, evaluation.gold, strict=True):
            if not task.is_right(predicted, gold):
                yield Mistake(gold, Example(predicted.text, predicted.target, predicted.spans))
