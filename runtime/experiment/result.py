"""From what each job found to the report on all of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import Any

from msgspec import Struct

from genc.compiler.example import Example
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.experiment.intervals import verdicts
from genc.runtime.experiment.points import Point
from genc.runtime.experiment.report import FORMAT, Arm, Curve, Mistake, Report, Tuning
from genc.runtime.experiment.tuning import averaged, tuning_of
from genc.runtime.learning.outcome import Outcome
from genc.runtime.tasks import Task, get_task

_UNTUNED = ("real", "generated", "fixed", "none")
_MISTAKES = 30


class Result(Struct):
    """One job's share of the report. `arm` has a single repeat."""

    arm: Arm
    examples: dict[str, int]
    tuning: Tuning | None
    mistakes: list[Mistake]
    tuned: str = ""


def describe(name: str, outcome: Outcome, splits: Splits, task: Task) -> Result:
    sizes = {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test or ())}
    mistakes = list(islice(_mistakes(outcome, splits, task), _MISTAKES))
    tuning = None if name in _UNTUNED else tuning_of(name, outcome)
    return Result(_arm(outcome), sizes, tuning, mistakes)


def combine(point: Point, results: Mapping[str, Sequence[Result]]) -> Report:
    """`results` has a result per repeat for each arm."""
    arms = {name: _joined([result.arm for result in each]) for name, each in results.items()}
    chosen = _best_on_dev(arms)
    tuning = {name: arm for name, arm in arms.items() if name not in _UNTUNED}
    tuned = "tuned" if "tuned" in tuning else _best_on_dev(tuning) if tuning else None
    return Report(
        format=FORMAT,
        metric=get_task(task_of(point.compiled)).metric,
        scored_on="test" if arms[chosen].test else "dev",
        spec=point.compiled.source.name,
        overrides=list(point.compiled.overrides),
        settings=point.settings,
        examples=results[chosen][0].examples,
        verdicts=verdicts({name: arm.scores for name, arm in arms.items()}),
        chosen=chosen,
        arms=arms,
        tuning=averaged([r.tuning for r in results[tuned] if r.tuning]) if tuned else None,
        mistakes=results[chosen][0].mistakes,
    )


def _arm(outcome: Outcome) -> Arm:
    history = {key: [getattr(p, key) for p in outcome.curve] for key in ("loss", "dev", "real")}
    curve = Curve([point.step for point in outcome.curve], **history)
    arm = Arm(test=[], dev=[outcome.dev], seconds=[outcome.seconds], curves=[curve])
    arm.gave_up = [outcome.gave_up]
    if test := outcome.test:
        arm.test, arm.test_loss, arm.leaked = [test.score], [test.loss], [outcome.leaked]
        arm.metrics = {metric: [score] for metric, score in test.scores.items()}
    return arm


def _joined(repeats: Sequence[Arm]) -> Arm:
    def joined(field: str) -> Any:
        if field == "metrics":
            return {m: [each.metrics[m][0] for each in repeats] for m in repeats[0].metrics}
        return [entry for each in repeats for entry in getattr(each, field)]

    return Arm(*map(joined, Arm.__struct_fields__))


def _best_on_dev(arms: Mapping[str, Arm]) -> str:
    """A tie goes to the arm that is listed later."""
    return max(reversed(list(arms)), key=lambda name: fmean(arms[name].dev))


def _mistakes(outcome: Outcome, splits: Splits, task: Task) -> Iterator[Mistake]:
    if outcome.test and splits.test:
        for predicted, gold in zip(outcome.test.predictions, splits.test, strict=True):
            if not task.is_right(predicted, gold):
                yield Mistake(gold, Example(predicted.text, predicted.target, predicted.spans))
