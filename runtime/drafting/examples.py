"""Which examples a draft quotes, grouped by their targets."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from attrs import frozen

from genc.compiler.example import Example, Span
from genc.dsl.spacing import WORD
from genc.runtime.tasks.tag import trimmed_spans
from genc.runtime.tasks.task import is_label, label_text

T = TypeVar("T")

MOST_TEMPLATES = 300
"""How many examples become templates. The others are still drawn from `real`."""
_FEWEST_FOR_A_LABEL = 10
_MOST_WORDS = 200
_MOST_CHARACTERS = 2000


@frozen
class Group:
    """The examples of one target: a label, a list of labels, or none."""

    name: str
    target: Any
    examples: Sequence[Example]


def is_short(text: str) -> bool:
    """A longer text is of no use as a template or as a value."""
    return len(text) <= _MOST_CHARACTERS and len(WORD.findall(text)) <= _MOST_WORDS


def has_several_labels(examples: Iterable[Example]) -> bool:
    return any(isinstance(example.target, list | tuple) for example in examples)


def by_target(examples: Sequence[Example]) -> list[Group]:
    groups: defaultdict[tuple[str, ...], list[Example]] = defaultdict(list)
    are_lists = has_several_labels(examples)
    for example in examples:
        if is_short(example.text):
            groups[tuple(sorted(map(label_text, _labels(example))))].append(example)
    most = MOST_TEMPLATES // max(len(groups), 1)
    if are_lists:  # Nearly every example may have a list of its own.
        return [
            Group("_".join(names), _labels(groups[names][0]), spread(groups[names], max(most, 3)))
            for names in spread(sorted(groups), MOST_TEMPLATES)
        ]
    most = max(most, _FEWEST_FOR_A_LABEL)
    return [
        Group("".join(names), members[0].target if names else None, spread(members, most))
        for names, members in sorted(groups.items())
    ]


def _labels(example: Example) -> list[Any]:
    if isinstance(example.target, list | tuple):
        return list(example.target)
    return [example.target] if is_label(example.target) and example.target != "" else []


def spread(members: Sequence[T], most: int) -> Sequence[T]:
    """Files are often sorted, so these come from all over."""
    count = min(most, len(members))
    return [members[i * len(members) // count] for i in range(count)]


def flat_spans(example: Example) -> list[Span]:
    """Those with text, in order, and none that starts inside another."""
    kept: list[Span] = []
    for span in sorted(trimmed_spans(example), key=lambda s: (s.start, -s.end, s.label)):
        if span.start < span.end and (not kept or kept[-1].end <= span.start):
            kept.append(span)
    return kept


def slot_values(examples: Iterable[Example]) -> dict[str, list[str]]:
    values = defaultdict(list)
    for example in examples:
        for span in flat_spans(example):
            if is_short(value := example.text[span.start : span.end]):
                values[span.label].append(value)
    return dict(sorted(values.items()))


def without_spans(example: Example) -> str:
    edges = [0, *(at for span in flat_spans(example) for at in (span.start, span.end)), None]
    return " ".join(example.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
