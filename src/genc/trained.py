"""The model that a run chose, for use on new text."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.data.reading import read_examples
from genc.runtime.tasks import get_task


class Trained:
    """Loads a run folder, or the `model` folder in one.

    Loading runs no code, unless `python=True` lets a `model python` import its own file.
    """

    def __init__(self, run: str | PathLike[str], *, python: bool = False) -> None:
        from genc.runtime.models import best_device, load_model

        folder = Path(run, "model") if Path(run, "model").is_dir() else Path(run)
        self.model = load_model(folder, python).to(best_device())
        self.task = self.model.blueprint.task

    def predict(self, inputs: Iterable[str | Example]) -> list[Example]:
        """An example for each text. To classify a relation, give examples with its spans."""
        if isinstance(inputs, str):
            raise TypeError("predict takes a list of texts: write predict([text])")
        examples = [Example(each) if isinstance(each, str) else each for each in inputs]
        return [Example(each.text, each.target, each.spans) for each in self._predict(examples)]

    def evaluate(self, data: str | PathLike[str] | Iterable[Example]) -> dict[str, float]:
        """Each of the task's metrics, on a data file or on examples."""
        task = get_task(self.task)
        if isinstance(data, str | PathLike):
            data = read_examples(Path(data), self.task)
        gold = list(data)
        for example in gold:
            if reason := task.misfit(example):
                raise error("misfit", f"in the example {example.text!r:.60}, {reason}")
        return task.scores(self._predict(gold), gold)

    def _predict(self, examples: Sequence[Example]) -> list[Example]:
        for example in examples:
            if lacking := self.model.lacks(example):
                message = f"this model reads {lacking}, and {example.text!r:.60} has none"
                raise error("missing-spans", message, fix="give each text its `spans`, as JSON")
        return self.model.predict(examples)
