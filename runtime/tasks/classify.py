"""`task classify`: one label for a text. Spans, if any, mark the arguments of a relation."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from genc.compiler.example import Example
from genc.runtime.tasks.task import (
    Metric,
    Pairs,
    Task,
    f1,
    is_label,
    label_text,
    mean,
    same_label,
    share,
    wrong_target,
)


def f1_by_class(pairs: Pairs, class_of: Callable[[str], str]) -> dict[str, float]:
    """The F1 of each gold class. A prediction is right only if its whole label is."""
    labels = [(label_text(predicted.target), label_text(gold.target)) for predicted, gold in pairs]
    found = Counter(class_of(predicted) for predicted, _ in labels)
    wanted = Counter(class_of(gold) for _, gold in labels)
    right = Counter(class_of(gold) for predicted, gold in labels if predicted == gold)
    return {name: f1(right[name], found[name], wanted[name]) for name in wanted}


def macro_f1(pairs: Pairs) -> float:
    return mean(f1_by_class(pairs, str).values())


def semeval(pairs: Pairs) -> float:
    """The official score of SemEval-2010 task 8, for labels like `Cause-Effect(e2,e1)`.

    Both directions of a relation make one class, the wrong direction is an error, and `Other`
    is left out of the mean.
    """
    by_relation = f1_by_class(pairs, lambda label: label.partition("(")[0])
    return mean(score for relation, score in by_relation.items() if relation != "Other")


class Classify(Task):
    general: ClassVar[Mapping[str, Metric]] = {"accuracy": share(same_label), "macro_f1": macro_f1}
    special: ClassVar[Mapping[str, Metric]] = {"semeval": semeval}

    def misfit(self, example: Example) -> str | None:
        return None if is_label(example.target) else wrong_target(example, "a label")

    def labels(self, example: Example) -> Iterable[str]:
        return (label_text(example.target),)
