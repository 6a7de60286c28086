"""`task tuples`: a set of tuples for a text, such as (place, aspect, polarity)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import harmonic_mean
from typing import Any, ClassVar

from genc.compiler.example import Example
from genc.runtime.tasks.labels import list_in
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import (
    Metric,
    Pairs,
    Task,
    is_label,
    label_text,
    mean,
    micro_f1,
    share,
    wrong_target,
)

Fields = tuple[str, ...]


class Ranked(Prediction, gc=False):
    """A prediction with every tuple that the model weighed: for each subject, likeliest first."""

    ranking: Sequence[Sequence[str]] = ()


def tuples_of(example: Example) -> set[Fields]:
    return {tuple(map(label_text, fields)) for fields in example.target}


def mentions(text: str, subject: str) -> list[tuple[int, int]]:
    """Where a text names a subject, in any letter case."""
    pattern = rf"(?<![a-z0-9]){re.escape(subject)}(?![a-z0-9])"
    return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)]


def aspect_f1(pairs: Pairs) -> float:
    """SentiHood's aspect score, as Sun, Huang and Qiu (2019) compute it.

    Precision and recall are means over the (text, subject) pairs that have a gold aspect.
    """
    precisions, recalls = [], []
    for predicted, gold in pairs:
        found = _aspects(predicted)
        for subject, wanted in _aspects(gold).items():
            right = len(found[subject] & wanted)
            precisions.append(right / len(found[subject]) if right else 0.0)
            recalls.append(right / len(wanted))
    return float(harmonic_mean([mean(precisions), mean(recalls)]))


def sentiment_accuracy(pairs: Pairs) -> float:
    """How often the likelier polarity of a gold (subject, aspect) is right, detected or not."""
    return mean(
        _likeliest(predicted, fields[:-1]) == fields
        for predicted, gold in pairs
        for fields in tuples_of(gold)
    )


def _aspects(example: Example) -> defaultdict[str, set[Fields]]:
    aspects = defaultdict(set)
    for fields in tuples_of(example):
        aspects[fields[0]].add(fields[1:-1])
    return aspects


def _likeliest(predicted: Example, start: Fields) -> Fields | None:
    ranking = predicted.ranking if isinstance(predicted, Ranked) else sorted(tuples_of(predicted))
    return next((tuple(fields) for fields in ranking if tuple(fields[:-1]) == start), None)


def _with_several_subjects(metric: Metric) -> Metric:
    def restricted(pairs: Pairs) -> float:
        subjects = {fields[0] for _, gold in pairs for fields in tuples_of(gold)}
        named = [sum(bool(mentions(gold.text, name)) for name in subjects) for _, gold in pairs]
        return metric([pair for pair, count in zip(pairs, named, strict=True) if count > 1])

    return restricted


def _is_tuple(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(is_label, value))


def _read_tuples(value: Any) -> Any:
    if isinstance(value, str):
        value = list_in(value.strip() or "[]")
    if isinstance(value, list):
        return [tuple(item) if isinstance(item, list) else item for item in value]
    return value


class Tuples(Task):
    general: ClassVar[Mapping[str, Metric]] = {
        "f1": micro_f1(tuples_of),
        "accuracy": share(lambda predicted, gold: tuples_of(predicted) == tuples_of(gold)),
    }
    special: ClassVar[Mapping[str, Metric]] = {
        "aspect_f1": aspect_f1,
        "sentiment_accuracy": sentiment_accuracy,
        "aspect_f1_multi": _with_several_subjects(aspect_f1),
        "sentiment_accuracy_multi": _with_several_subjects(sentiment_accuracy),
    }
    target_columns: ClassVar[Sequence[str]] = ("tuples", "triples", "label", "labels")

    def read_targets(self, values: Sequence[Any]) -> Sequence[Any]:
        return [_read_tuples(value) for value in values]

    def misfit(self, example: Example) -> str | None:
        if isinstance(example.target, list | tuple) and all(map(_is_tuple, example.target)):
            return None
        return wrong_target(example, 'a list of tuples, like `[("Soho", "price", "high")]`')

    def labels(self, example: Example) -> Iterable[str]:
        """The fields that are not quoted from the text."""
        fields = {field for fields in tuples_of(example) for field in fields}
        return sorted(field for field in fields if not mentions(example.text, field))
