"""From what each job found to the report on all of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import islice
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from genc.compiler.example import Example
from genc.compiler.sites import Site, Weights
from genc.runtime.data.splits import Splits, task_of
from genc.runtime.experiment.intervals import verdicts
from genc.runtime.experiment.points import Point
from genc.runtime.experiment.report import FORMAT, Arm, Curve, Mistake, Option, Report, Tuning
from genc.runtime.learning.outcome import Outcome, shares
from genc.runtime.sampler import Sampler
from genc.runtime.tasks import Task, get_task

_UNTUNED = ("real", "generated", "fixed", "none")
_OPTIONS, _HISTORIES, _SAMPLES, _MISTAKES = 100, 8, 12, 30


class Result(Struct):
    """One job's share of the report. `arm` has a single repeat."""

    arm: Arm
    examples: dict[str, int]
    tuning: Tuning
    mistakes: list[Mistake]
    tuned: str = ""


def describe(name: str, outcome: Outcome, splits: Splits, task: Task) -> Result:
    sizes = {"train": len(splits.train), "dev": len(splits.dev), "test": len(splits.test or ())}
    before, after = _samples(outcome, outcome.program.written), _samples(outcome, outcome.weights)
    tuning = Tuning(name, [] if name in _UNTUNED else _options(outcome), before, after)
    mistakes = list(islice(_mistakes(outcome, splits, task), _MISTAKES))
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
        tuning=_averaged([result.tuning for result in results[tuned]]) if tuned else None,
        mistakes=results[chosen][0].mistakes,
    )


def _arm(outcome: Outcome) -> Arm:
    arm = Arm(test=[], dev=[outcome.dev], seconds=[outcome.seconds])
    points = outcome.curve
    arm.curves = [
        Curve([p.step for p in points], [p.loss for p in points], [p.dev for p in points])
    ]
    if test := outcome.test:
        arm.test, arm.test_loss, arm.leaked = [test.score], [test.loss], [outcome.leaked]
        arm.metrics = {metric: [score] for metric, score in test.scores.items()}
    return arm


def _joined(repeats: Sequence[Arm]) -> Arm:
    lists = (field for field in Arm.__struct_fields__ if field != "metrics")
    arm = Arm(**{field: [x for each in repeats for x in getattr(each, field)] for field in lists})
    arm.metrics = {name: [each.metrics[name][0] for each in repeats] for name in repeats[0].metrics}
    return arm


def _best_on_dev(arms: Mapping[str, Arm]) -> str:
    """A tie goes to the arm that is listed later."""
    return max(reversed(list(arms)), key=lambda name: fmean(arms[name].dev))


def _samples(outcome: Outcome, weights: Weights) -> list[Example]:
    sampler = Sampler(outcome.program, traced=False)
    sampler.set_weights(weights)
    return list(sampler.draw(_SAMPLES, "report"))


def _mistakes(outcome: Outcome, splits: Splits, task: Task) -> Iterator[Mistake]:
    if outcome.test and splits.test:
        for predicted, gold in zip(outcome.test.predictions, splits.test, strict=True):
            if task.score([predicted], [gold]) < task.score([gold], [gold]):
                yield Mistake(gold, Example(predicted.text, predicted.target, predicted.spans))


def _options(outcome: Outcome) -> list[Option]:
    sites = [site for site in outcome.program.sites if site.learnt and site.size > 1]
    found = [(option, site, i) for site in sites for i, option in enumerate(_of(site, outcome))]
    for option, site, index in nlargest(_HISTORIES, found, key=lambda each: each[0].moved):
        option.history = [shares(site, point.weights)[index] for point in outcome.curve]
    return [option for option, _, _ in found]


def _of(site: Site, outcome: Outcome) -> Iterator[Option]:
    written, learnt = shares(site, outcome.program.written), shares(site, outcome.weights)
    for index, text in enumerate(site.options):
        at = site.places[index] if site.places else site.at
        evidence = float(outcome.evidence[site.offset + index]) if outcome.evidence else None
        yield Option(
            site.name, at.source.name, at.line, text[:200], written[index], learnt[index], evidence
        )


def _averaged(repeats: Sequence[Tuning]) -> Tuning:
    """Options are matched by their text, as a choice among real examples differs by repeat."""
    alike = defaultdict(list)
    for tuning in repeats:
        seen: dict[tuple[str, str], int] = defaultdict(int)
        for option in tuning.options:
            seen[option.site, option.text] += 1
            alike[option.site, option.text, seen[option.site, option.text]].append(option)
    options = [_mean(each) for each in alike.values() if len(each) == len(repeats)]
    notable = [option for option in options if option.effect or option.moved >= 0.005]
    kept = nlargest(_OPTIONS, notable, key=lambda option: (bool(option.effect), option.moved))
    return replace(repeats[0], options=kept)


def _mean(options: Sequence[Option]) -> Option:
    evidence = [option.evidence for option in options if option.evidence is not None]
    return replace(
        options[0],
        written=fmean(option.written for option in options),
        learnt=fmean(option.learnt for option in options),
        evidence=fmean(evidence) if evidence else None,
    )
