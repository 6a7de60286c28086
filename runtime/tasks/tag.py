"""`task tag`: spans, and one label or several for the whole text if the data has them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from genc.compiler.example import Example, Span
from genc.runtime.tasks.labels import (
    LABEL_COLUMNS,
    is_label_list,
    labels_in,
    read_labels,
    same_labels,
)
from genc.runtime.tasks.task import (
    Metric,
    Task,
    is_label,
    micro_f1,
    share,
    wrong_target,
)


def has_label(example: Example) -> bool:
    """An empty list counts. A rule without `->` has its own text as its value, which does not."""
    target = example.target
    return (is_label(target) and target != example.text) or is_label_list(target)


def trimmed(span: Span, text: str) -> Span:
    """White space at the edge of a span is no part of what it marks."""
    marked = text[span.start : span.end]
    if len(core := marked.strip()) == len(marked):
        return span
    start = span.end - len(marked.lstrip())
    return Span(start, start + len(core), span.label)


def trimmed_spans(example: Example) -> set[Span]:
    return {trimmed(span, example.text) for span in example.spans}


def all_right(predicted: Example, gold: Example) -> bool:
    label_is_right = not has_label(gold) or same_labels(predicted, gold)
    return label_is_right and trimmed_spans(predicted) == trimmed_spans(gold)


def _where_labelled(metric: Metric) -> Metric:
    return lambda pairs: metric([(predicted, gold) for predicted, gold in pairs if has_label(gold)])


class Tag(Task):
    general: ClassVar[Mapping[str, Metric]] = {
        "f1": micro_f1(trimmed_spans),
        "accuracy": share(all_right),
        "label_accuracy": _where_labelled(share(same_labels)),
    }
    general_multilabel: ClassVar[Mapping[str, Metric]] = {
        **general,
        "label_f1": _where_labelled(micro_f1(lambda example: set(labels_in(example.target)))),
    }
    target_columns: ClassVar[Sequence[str]] = LABEL_COLUMNS
    predicts_spans: ClassVar[bool] = True

    def misfit(self, example: Example) -> str | None:
        target = example.target
        if target in (None, "") or is_label(target) or is_label_list(target):
            return None
        return wrong_target(example, "a label, a list of labels or `none`")

    def read_targets(self, values: Sequence[Any]) -> Sequence[Any]:
        # Annotation tools write an empty list of labels even in a project that has none.
        if all(value in (None, "", "[]", [], {}) for value in values):
            return [[] if self.multilabel and value is not None else None for value in values]
        return read_labels(values, self.multilabel)

    def target_labels(self, example: Example) -> tuple[str, ...]:
        return labels_in(example.target) if has_label(example) else ()

    def labels(self, example: Example) -> Iterable[str]:
        return [*self.target_labels(example), *(span.label for span in example.spans)]

    def is_right(self, predicted: Example, gold: Example) -> bool:
        if self.metric == "f1":
            return trimmed_spans(predicted) == trimmed_spans(gold)
        return super().is_right(predicted, gold)

    def has_right_target(self, predicted: Example, gold: Example) -> bool:
        return same_labels(predicted, gold) if has_label(gold) else all_right(predicted, gold)

    def scores(self, predicted: Sequence[Example], gold: Sequence[Example]) -> dict[str, float]:
        scores = super().scores(predicted, gold)
        if any(map(has_label, gold)):
            return scores
        return {n: s for n, s in scores.items() if n == self.metric or not n.startswith("label_")}
