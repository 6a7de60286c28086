"""What a model was trained on, as far as that bears on the truth of its scores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import Factory, define
from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.files import read_bytes
from genc.runtime.tasks.task import Task
from genc.runtime.text.forms import fingerprint

EXPOSURE = "exposure.json"
"""Its file, in a model's folder."""

_MOST_NAMED = 5


@define
class Exposure:
    texts: set[int] = Factory(set)
    """Their fingerprints."""
    labels: set[str] = Factory(set)

    def add(self, task: Task, example: Example) -> None:
        self.texts.add(fingerprint(example.text))
        self.labels.update(task.labels(example))

    def has_text(self, example: Example) -> bool:
        return fingerprint(example.text) in self.texts

    def unknown_labels(self, task: Task, gold: Sequence[Example], split: str) -> Iterator[str]:
        """A sentence on the labels that the model cannot give, if there are any."""
        unknown = [{*task.labels(example)} - self.labels for example in gold]
        if counts := Counter(label for labels in unknown for label in sorted(labels)):
            named = ", ".join(f"`{label:.40}`" for label, _ in counts.most_common(_MOST_NAMED))
            more = f" and {len(counts) - _MOST_NAMED} more" if len(counts) > _MOST_NAMED else ""
            yield (
                f"{sum(map(bool, unknown)):,} of {len(gold):,} {split} have a label that training "
                f"never had, so the model cannot get them right: {named}{more}."
            )


def read_exposure(folder: Path) -> Exposure | None:
    """None for a model that was saved without it."""
    if not (path := folder / EXPOSURE).exists():
        return None
    try:
        return json.decode(read_bytes(path), type=Exposure)
    except DecodeError as cause:
        raise error("damaged-model", f"`{path}` is damaged: {cause}") from None
