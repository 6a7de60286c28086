"""What exactly a prediction gets wrong, and how often each label and slot is affected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from genc.compiler.example import Example
from genc.runtime.review.records import NOTHING, Confusion, Kind, Score
from genc.runtime.tasks import Task
from genc.runtime.tasks.tag import has_label, trimmed_spans
from genc.runtime.tuning.decisions import lower_words, slots_of

Pairs = Sequence[tuple[Example, Example]]
"""Each prediction with its gold example."""

_CONFUSIONS = 20


class Difference(NamedTuple):
    """Between two answers, about the words from `start` up to `end`."""

    kind: Kind
    gold: str
    predicted: str
    start: int
    end: int


def differences(task: Task, predicted: Example, gold: Example) -> Iterator[Difference]:
    wanted, given = _labels(task, predicted, gold)
    for pair in zip_longest(sorted(wanted - given), sorted(given - wanted), fillvalue=NOTHING):
        yield Difference("label", *pair, 0, len(lower_words(gold.text)))
    if task.predicts_spans:
        start = 0
        for pair, run in groupby(zip(slots_of(gold), slots_of(predicted), strict=True)):
            end = start + len(list(run))
            if pair[0] != pair[1]:
                yield Difference("slot", *pair, start, end)
            start = end


def confusions(task: Task, pairs: Pairs) -> list[Confusion]:
    """The commonest that occur more than once."""
    counts = Counter(
        (each.kind, each.gold, each.predicted)
        for pair in pairs
        for each in differences(task, *pair)
    )
    return [Confusion(*key, count) for key, count in counts.most_common(_CONFUSIONS) if count > 1]


def scores(task: Task, pairs: Pairs) -> list[Score]:
    """Those with the most errors first."""
    found: dict[tuple[Kind, str], Score] = {}

    def count(kind: Kind, name: str, is_gold: bool, is_predicted: bool) -> None:
        score = found.setdefault((kind, name), Score(kind, name, 0, 0, 0))
        score.gold += is_gold
        score.predicted += is_predicted
        score.right += is_gold and is_predicted

    for predicted, gold in pairs:
        wanted, given = _labels(task, predicted, gold)
        for label in wanted | given:
            count("label", label, label in wanted, label in given)
        if task.predicts_spans:
            there, marked = trimmed_spans(gold), trimmed_spans(predicted)
            for span in there | marked:
                count("slot", span.label, span in there, span in marked)
    return sorted(found.values(), key=lambda score: (-score.errors, score.kind, score.name))


def _labels(task: Task, predicted: Example, gold: Example) -> tuple[set[str], set[str]]:
    if task.predicts_spans and not has_label(gold):
        return set(), set()
    return set(task.target_labels(gold)), set(task.target_labels(predicted))
