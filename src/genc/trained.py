"""The model that a run chose, for use on new text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import warn

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.data.reading import read_examples
from genc.runtime.export.folder import is_export
from genc.runtime.tasks import get_task
from genc.runtime.tasks.exposure import read_exposure
from genc.runtime.tasks.prediction import Prediction

if TYPE_CHECKING:
    from genc.runtime.decoding.predictor import Predictor


class Trained:
    """Loads a run folder, the `model` folder in one, or an export, which needs no torch.

    Loading runs no code, unless `python=True` lets a `model python` import its own file.
    """

    model: "Predictor"

    def __init__(self, run: str | PathLike[str], *, python: bool = False) -> None:
        self._folder = Path(run, "model") if Path(run, "model").is_dir() else Path(run)
        load = _load_export if is_export(self._folder) else partial(_load_saved, python=python)
        self.model, self.task = load(self._folder)

    def export(self, folder: str | PathLike[str]) -> None:
        """Writes the model as ONNX, to a new or empty folder or over an earlier export."""
        if is_export(self._folder):
            message = f"`{self._folder}` is an export already"
            raise error("cannot-export", message, fix="name the folder that `genc run` wrote")
        from genc.runtime.export.writing import write_export

        write_export(self.model, self._folder, Path(folder))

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


def _load_export(folder: Path) -> tuple["Predictor", TaskPlan]:
    from genc.runtime.export.exported import load_export

    exported = load_export(folder)
    return exported, exported.description.task.plan()


def _load_saved(folder: Path, python: bool) -> tuple["Predictor", TaskPlan]:
    from genc.runtime.devices import device_for

    try:
        from genc.runtime.models.storage import load_model
    except ModuleNotFoundError as missing:
        message = f"there is no export in `{folder}`, and loading a run needs `{missing.name}`"
        fix = "where all of genc is installed, run `genc export RUN -o DIR`, and use DIR here"
        raise error("no-model", message, fix=fix) from None
    model = load_model(folder, python)
    return model.to(device_for(model.blueprint.plan)), model.blueprint.task
