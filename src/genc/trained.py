"""The model that a run chose, for use on new text."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from warnings import warn

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.data.reading import read_examples
from genc.runtime.tasks import get_task
from genc.runtime.tasks.exposure import read_exposure
from genc.runtime.tasks.prediction import Prediction


class Trained:
    """Loads a run folder, or the `model` folder in one.

    Loading runs no code, unless `python=True` lets a `model python` import its own file.
    """

    def __init__(self, run: str | PathLike[str], *, python: bool = False) -> None:
        from genc.runtime.devices import device_for
        from genc.runtime.models.storage import load_model

        self._folder = Path(run, "model") if Path(run, "model").is_dir() else Path(run)
        model = load_model(self._folder, python)
        self.model = model.to(device_for(model.blueprint.plan))
        self.task = self.model.blueprint.task

    def predict(
        self, inputs: Iterable[str | Example], min_confidence: float = 0
    ) -> list[Prediction]:
        """A prediction for each text. To classify a relation, give examples with its spans.

        Below `min_confidence`, the target is `None` and a span is left out.
        """
        if isinstance(inputs, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        examples = [Example(each) if isinstance(each, str) else each for each in inputs]
        for example in examples:
            if lacking := self.model.lacks(example):
                message = f"this model reads {lacking}, and {example.text!r:.60} has none"
                raise error("missing-spans", message, fix="give each text its `spans`, as JSON")
        return [each.abstaining(min_confidence) for each in self.model.predict(examples)]

    def evaluate(self, data: str | PathLike[str] | Iterable[Example]) -> dict[str, float]:
        """Each of the task's metrics, on a data file or on examples.

        Warns if the model trained on some of the texts, or never saw some of the labels.
        """
        gold, predicted = self.gold_and_predicted(data)
        for caveat in self.caveats(gold, predicted):
            warn(caveat, stacklevel=2)
        return get_task(self.task).scores(predicted, gold)

    def gold_and_predicted(
        self, data: str | PathLike[str] | Iterable[Example]
    ) -> tuple[list[Example], list[Prediction]]:
        if isinstance(data, str | PathLike):
            data = read_examples(Path(data), self.task)
        gold, misfit = list(data), get_task(self.task).misfit
        for example in gold:
            if reason := misfit(example):
                raise error("misfit", f"in the example {example.text!r:.60}, {reason}")
        return gold, self.predict(gold)

    def caveats(self, gold: Sequence[Example], predicted: Sequence[Example]) -> Iterator[str]:
        """What a reader must know to judge the scores."""
        if not (exposure := read_exposure(self._folder)):
            return
        task = get_task(self.task)
        new = [index for index, example in enumerate(gold) if not exposure.has_text(example)]
        if seen := len(gold) - len(new):
            score = task.score([predicted[i] for i in new], [gold[i] for i in new])
            rest = f" On the other {len(new):,}, {task.metric} is {score:.4f}." if new else ""
            yield (
                f"The model was trained on {seen:,} of these {len(gold):,} texts, "
                f"so the scores are too high.{rest}"
            )
        yield from exposure.unknown_labels(task, gold, "examples")
