"""`task tag`: spans that do not overlap, and a label for the whole text if the data has one."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import ClassVar

from genc.compiler.example import Example, Span
from genc.runtime.tasks.task import (
    Metric,
    Pairs,
    Task,
    is_label,
    label_text,
    mean,
    micro_f1,
    same_label,
    share,
    wrong_target,
)


def has_label(example: Example) -> bool:
    """A rule without `->` has its own text as its value, which is no label."""
    return is_label(example.target) and example.target != example.text


def trimmed_spans(example: Example) -> set[Span]:
    """White space at the edge of a span is no part of what it marks."""
    trimmed = set()
    for span in example.spans:
        text = example.text[span.start : span.end]
        start = span.end - len(text.lstrip())
        trimmed.add(Span(start, start + len(text.strip()), span.label))
    return trimmed


def label_accuracy(pairs: Pairs) -> float:
    return mean(same_label(predicted, gold) for predicted, gold in pairs if has_label(gold))


def all_right(predicted: Example, gold: Example) -> bool:
    label_is_right = not has_label(gold) or same_label(predicted, gold)
    return label_is_right and trimmed_spans(predicted) == trimmed_spans(gold)


class Tag(Task):
    general: ClassVar[Mapping[str, Metric]] = {
        "f1": micro_f1(trimmed_spans),
        "accuracy": share(all_right),
        "label_accuracy": label_accuracy,
    }

    def misfit(self, example: Example) -> str | None:
        for first, second in pairwise(sorted(example.spans, key=lambda span: span.start)):
            if second.start < first.end:
                return f"the spans `{first.label}` and `{second.label}` overlap"
        if example.target not in (None, "") and not is_label(example.target):
            return wrong_target(example, "a label or `none`")
        return None

    def labels(self, example: Example) -> Iterable[str]:
        whole = [label_text(example.target)] if has_label(example) else []
        return [*whole, *(span.label for span in example.spans)]

    def scores(self, predicted: Sequence[Example], gold: Sequence[Example]) -> dict[str, float]:
        scores = super().scores(predicted, gold)
        if self.metric != "label_accuracy" and not any(map(has_label, gold)):
            del scores["label_accuracy"]
        return scores
