"""From a spec and its data to a review."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from math import log

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import DataFile
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.reading import read_with_lines
from genc.runtime.data.splits import Splits
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.parser import Parser
from genc.runtime.review import scoring, unlabelled
from genc.runtime.review.causes import Case, Causes
from genc.runtime.review.held_out import Judged, draw, encoder_for, held_out, judge
from genc.runtime.review.lines import Lines
from genc.runtime.review.readings import parsed
from genc.runtime.review.records import Error, Place, Review
from genc.runtime.tasks import Task, get_task
from genc.runtime.tasks.tag import all_right
from genc.runtime.text.forms import in_nfc
from genc.runtime.training.defaults import settled
from genc.runtime.training.gate import require_fit

_SAMPLE, _SAMPLE_CHARACTERS, _SAMPLE_PER_LABELLED = 6_000, 400_000, 100
"""Causes need no model, so they can be looked for in more examples than the model sees."""

_EVEN_ODDS = log(2)

_QUICK_CHARACTERS = 100_000


def is_quick(plan: Plan, splits: Splits) -> bool:
    """Beside training the model of this settled plan. On much data, one that is not pretrained
    can train in less time than the review takes."""
    size = sum(len(example.text) for example in (*splits.train, *splits.dev))
    return bool(plan.model.name) or size <= _QUICK_CHARACTERS


def review_spec(compiled: Compiled, splits: Splits) -> Review:
    """Of the spec as written: tuned weights have seen every labelled example. Test is not used."""
    plan = settled(compiled.plan, splits)
    assert plan.task
    task, judged = get_task(plan.task), held_out(compiled, splits)
    labelled, predicts = judged.examples, plan.task.kind in ("classify", "tag")
    program = compiled.link(lambda: splits.train)
    count = min(_SAMPLE, _SAMPLE_PER_LABELLED * len(labelled))
    require_fit(plan.task, sample := draw(program, count, _SAMPLE_CHARACTERS))
    agreement, lines = Agreement(task, plan.task.kind), Lines(program, task, sample)
    rows = _rows(plan.task, labelled)
    causes = Causes(agreement, labelled, rows, sample, lines)

    cases = [Case(number, example, None, None, None) for number, example in enumerate(labelled)]
    if predicts:
        both = zip(cases, judged.predictions, judge(plan, labelled, ()).predictions, strict=True)
        cases = [case._replace(predicted=one, ungenerated=other) for case, one, other in both]
    cases.sort(key=lambda case: -judged.losses[case.number])  # The parser may not reach them all.
    for place, ways in enumerate(parsed(Parser(program), agreement, [c.gold for c in cases])):
        cases[place] = cases[place]._replace(readings=ways)

    pairs = list(zip(judged.predictions, labelled, strict=True)) if predicts else []
    texts = unlabelled.shuffled(splits.unlabelled, (example.text for example in labelled))
    return Review(
        model=judged.model,
        metric=task.metric,
        score=task.score(judged.predictions, labelled) if predicts else None,
        keys=[*map(_key, labelled)],
        losses=[round(loss, 4) for loss in judged.losses],
        scores=scoring.scores(task, pairs),
        confusions=scoring.confusions(task, pairs),
        errors=list(_errors(task, judged, cases, causes, rows)),
        unlabelled=len(texts),
        phrases=unlabelled.missing_phrases(judged.fit, task, lines, texts),
        to_label=unlabelled.worth_labelling(judged.fit, texts, encoder_for(plan)),
    )


def _errors(
    task: Task, judged: Judged, cases: Sequence[Case], causes: Causes, rows: Mapping[int, Place]
) -> Iterator[Error]:
    """A rule that quotes an example with the wrong answer is held out with it, and so misleads
    no prediction for it. It is an error all the same."""
    for case in cases:
        loss, answer = judged.losses[case.number], case.predicted and _plain(case.predicted)
        is_right = _is_right(task, answer, case.gold) if answer else loss < _EVEN_ODDS
        if not is_right:
            diagnosis = causes.diagnose(case)
        elif made := causes.misread_as(case):
            diagnosis, answer = causes.misreading(case, made), _plain(made)
        else:
            continue
        row = rows.get(case.number)
        yield Error(_key(case.gold), case.gold, answer, round(loss, 4), *diagnosis, row, is_right)


def _is_right(task: Task, predicted: Example, gold: Example) -> bool:
    return all_right(predicted, gold) if task.predicts_spans else task.is_right(predicted, gold)


def _rows(plan: TaskPlan, labelled: Sequence[Example]) -> dict[int, Place]:
    """Of the examples that come from files, by their numbers."""
    places: dict[int, Place] = {}
    for origin in (plan.train, plan.dev):
        if isinstance(origin, DataFile):
            for example, file, line in read_with_lines(origin.paths, plan):
                places.setdefault(_key(in_nfc(example)[0]), Place(file, line))
    keys = enumerate(map(_key, labelled))
    return {number: places[key] for number, key in keys if key in places}


def _key(example: Example) -> int:
    stated = repr((example.text, example.target, example.spans)).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(stated, digest_size=6).digest())


def _plain(example: Example) -> Example:
    return Example(example.text, example.target, example.spans)
