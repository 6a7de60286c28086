"""`task classify`: one label or several for a text. Spans mark the arguments of a relation."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from genc.compiler.example import Example
from genc.runtime.tasks.labels import (
    LABEL_COLUMNS,
    is_label_list,
    labels_in,
    read_labels,
    same_labels,
)
from genc.runtime.tasks.task import (
    Metric,
    Pairs,
    Task,
    f1,
    is_label,
    mean,
    micro_f1,
    share,
    wrong_target,
)


def f1_by_class(pairs: Pairs, class_of: Callable[[str], str]) -> dict[str, float]:
    """The F1 of each class that is gold or predicted. A label is right only as a whole."""
    labels = [(labels_in(predicted.target), labels_in(gold.target)) for predicted, gold in pairs]
    found = Counter(class_of(label) for predicted, _ in labels for label in predicted)
    wanted = Counter(class_of(label) for _, gold in labels for label in gold)
    right = Counter(class_of(label) for ours, gold in labels for label in gold if label in ours)
    return {name: f1(right[name], found[name], wanted[name]) for name in wanted | found}


def macro_f1(pairs: Pairs) -> float:
    return mean(f1_by_class(pairs, str).values())


def semeval(pairs: Pairs) -> float:
    """The official score of SemEval-2010 task 8, for labels like `Cause-Effect(e2,e1)`.

    Both directions of a relation make one class, the wrong direction is an error, and `Other`
    is left out of the mean.
    """
    relations = {_relation(label) for _, gold in pairs for label in labels_in(gold.target)}
    by_relation = f1_by_class(pairs, _relation)
    return mean(by_relation[relation] for relation in sorted(relations - {"Other"}))


def _relation(label: str) -> str:
    return label.partition("(")[0]


class Classify(Task):
    general: ClassVar[Mapping[str, Metric]] = {"accuracy": share(same_labels), "macro_f1": macro_f1}
    special: ClassVar[Mapping[str, Metric]] = {"semeval": semeval}
    general_multilabel: ClassVar[Mapping[str, Metric]] = {
        "f1": micro_f1(lambda example: set(labels_in(example.target))),
        **general,
    }
    target_columns: ClassVar[Sequence[str]] = LABEL_COLUMNS

    def misfit(self, example: Example) -> str | None:
        if is_label(example.target) or is_label_list(example.target):
            return None
        return wrong_target(example, "a label or a list of labels")

    def read_targets(self, values: Sequence[Any]) -> Sequence[Any]:
        return read_labels(values, self.multilabel)

    def has_right_target(self, predicted: Example, gold: Example) -> bool:
        return same_labels(predicted, gold)

    def target_labels(self, example: Example) -> tuple[str, ...]:
        return labels_in(example.target)
