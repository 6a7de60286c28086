"""What every task provides, and the arithmetic that their metrics share."""

import json
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, ClassVar
from unicodedata import normalize

from attrs import frozen

from genc.compiler.example import Example

Pairs = Sequence[tuple[Example, Example]]
"""Each prediction with its gold example."""

Metric = Callable[[Pairs], float]


@frozen
class Task(ABC):
    metric: str
    multilabel: bool = False
    """Whether a text has a list of labels, maybe empty, in place of one label."""

    general: ClassVar[Mapping[str, Metric]]
    """Metrics that suit any data. The first is the default."""
    special: ClassVar[Mapping[str, Metric]] = {}
    """Metrics for one kind of data, reported only when the task's metric is one of them."""
    general_multilabel: ClassVar[Mapping[str, Metric]] = {}
    """What replaces `general` if texts have several labels. Empty where they cannot."""

    target_columns: ClassVar[Sequence[str]] = ()
    """What data files call the target, where they have no `target` column."""
    writes_text: ClassVar[bool] = False
    """If so, a target is any text. Otherwise it is made of labels."""
    predicts_spans: ClassVar[bool] = False
    """If so, the data needs spans and no target. Otherwise spans are part of the input."""

    @abstractmethod
    def misfit(self, example: Example) -> str | None:
        """Why the example's target or spans do not fit this task, if they do not."""

    def read_targets(self, values: Sequence[Any]) -> Sequence[Any]:
        """The targets that the values of a file's column stand for."""
        return values

    def target_labels(self, example: Example) -> tuple[str, ...]:
        """The labels of the text as a whole, sorted: none, one or several."""
        return ()

    def labels(self, example: Example) -> Iterable[str]:
        """All the labels that an example which fits the task uses."""
        return self.target_labels(example)

    def stratum(self, example: Example) -> str:
        """What `shots` counts by. Where examples have no one label, all are alike."""
        listed = isinstance(example.target, list | tuple)
        return "" if listed else "".join(self.target_labels(example))

    def is_right(self, predicted: Example, gold: Example) -> bool:
        """Whether one prediction has no error that the task's metric counts."""
        if best := self.score([gold], [gold]):
            return self.score([predicted], [gold]) >= best
        # With nothing to find, F1 is 0 whatever is predicted.
        return self.general["accuracy"]([(predicted, gold)]) == 1

    def has_right_target(self, predicted: Example, gold: Example) -> bool:
        """What a prediction's `confidence` is the chance of."""
        return self.is_right(predicted, gold)

    def score(self, predicted: Sequence[Example], gold: Sequence[Example]) -> float:
        return self.metrics()[self.metric](list(zip(predicted, gold, strict=True)))

    def scores(self, predicted: Sequence[Example], gold: Sequence[Example]) -> dict[str, float]:
        pairs = list(zip(predicted, gold, strict=True))
        return {name: metric(pairs) for name, metric in self.metrics().items()}

    def metrics(self) -> dict[str, Metric]:
        """Those to report."""
        several = self.multilabel or self.metric in self.general_multilabel.keys() - self.general
        special = self.special if self.metric in self.special else {}
        return {**(self.general_multilabel if several else self.general), **special}


def is_label(value: object) -> bool:
    return isinstance(value, str | int | float) and value != ""


def label_text(value: object) -> str:
    """Labels are compared as text, so that a grammar's `1` equals a CSV file's `"1"`."""
    return normalize("NFC", value) if isinstance(value, str) else json.dumps(value, default=str)


def wrong_target(example: Example, wanted: str) -> str:
    found = "missing" if example.target is None else reprlib.repr(example.target)
    return f"the target must be {wanted}, but is {found}"


def mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else 0.0


def share(is_right: Callable[[Example, Example], bool]) -> Metric:
    """The metric that counts the predictions which are right."""
    return lambda pairs: mean(is_right(predicted, gold) for predicted, gold in pairs)


def f1(right: int, predicted: int, gold: int) -> float:
    """With nothing to find and nothing found it is 0, as in scikit-learn and seqeval."""
    return 2 * right / (predicted + gold) if predicted + gold else 0.0


def micro_f1(items: Callable[[Example], Set[Hashable]]) -> Metric:
    """The metric that pools the items of all examples."""

    def metric(pairs: Pairs) -> float:
        sets = [(items(predicted), items(gold)) for predicted, gold in pairs]
        right = sum(len(found & wanted) for found, wanted in sets)
        return f1(right, sum(len(found) for found, _ in sets), sum(len(gold) for _, gold in sets))

    return metric
