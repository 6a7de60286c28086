"""What every task provides, and the arithmetic that their metrics share."""

import json
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from typing import ClassVar

from attrs import frozen

from genc.compiler.example import Example

Pairs = Sequence[tuple[Example, Example]]
"""Each prediction with its gold example."""

Metric = Callable[[Pairs], float]


@frozen
class Task(ABC):
    metric: str

    general: ClassVar[Mapping[str, Metric]]
    """Metrics that suit any data. The first is the default."""
    special: ClassVar[Mapping[str, Metric]] = {}
    """Metrics for one kind of data, reported only when the task's metric is one of them."""

    @abstractmethod
    def misfit(self, example: Example) -> str | None:
        """Why the example's target or spans do not fit this task, if they do not."""

    def labels(self, example: Example) -> Iterable[str]:
        """The labels that an example which fits the task uses."""
        return ()

    def score(self, predicted: Sequence[Example], gold: Sequence[Example]) -> float:
        metric = {**self.general, **self.special}[self.metric]
        return metric(list(zip(predicted, gold, strict=True)))

    def scores(self, predicted: Sequence[Example], gold: Sequence[Example]) -> dict[str, float]:
        metrics = {**self.general, **(self.special if self.metric in self.special else {})}
        pairs = list(zip(predicted, gold, strict=True))
        return {name: metric(pairs) for name, metric in metrics.items()}


def is_label(value: object) -> bool:
    return isinstance(value, str | int | float) and value != ""


def label_text(value: object) -> str:
    """Labels are compared as text, so that a grammar's `1` equals a CSV file's `"1"`."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def wrong_target(example: Example, wanted: str) -> str:
    found = "missing" if example.target is None else reprlib.repr(example.target)
    return f"the target must be {wanted}, but is {found}"


def same_label(predicted: Example, gold: Example) -> bool:
    return label_text(predicted.target) == label_text(gold.target)


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else 0.0


def share(is_right: Callable[[Example, Example], bool]) -> Metric:
    """The metric that counts the predictions which are right."""
    return lambda pairs: mean(is_right(predicted, gold) for predicted, gold in pairs)


def f1(right: int, predicted: int, gold: int) -> float:
    """With nothing to find and nothing found, the score is perfect."""
    return 2 * right / (predicted + gold) if predicted + gold else 1.0


def micro_f1(items: Callable[[Example], Set[Hashable]]) -> Metric:
    """The metric that pools the items of all examples."""

    def metric(pairs: Pairs) -> float:
        sets = [(items(predicted), items(gold)) for predicted, gold in pairs]
        right = sum(len(found & wanted) for found, wanted in sets)
        return f1(right, sum(len(found) for found, _ in sets), sum(len(gold) for _, gold in sets))

    return metric
