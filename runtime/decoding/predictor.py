"""What every way of running a model shares: batching, Unicode form and calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import structs

from genc.compiler.example import Example
from genc.runtime.decoding.calibration import Calibration
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.forms import in_nfc

# Bounds on a batch while predicting.
_MAX_EXAMPLES = 256
_MAX_CHARACTERS = 20_000


class Predictor(ABC):
    calibration = Calibration()
    reads_nfc = True
    """Whether the model was trained on text in NFC, so that it must be given that form."""

    @abstractmethod
    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        """With the model's own chances, before calibration."""

    def lacks(self, example: Example) -> str | None:
        """What every training input had beside its text, and this one has not."""
        return None

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        """The likeliest output for each text. Only `classify` reads the spans given."""
        return [*map(self.calibration, self.predict_raw(examples))]

    def predict_raw(self, examples: Sequence[Example]) -> list[Prediction]:
        forms = [in_nfc(each) if self.reads_nfc else (each, lambda s: s) for each in examples]
        found: dict[int, Prediction] = {}
        for group in by_length(examples):
            predictions = self.predict_batch([forms[index][0] for index in group])
            for index, each in zip(group, predictions, strict=True):
                spans = tuple(map(forms[index][1], each.spans))
                found[index] = structs.replace(each, text=examples[index].text, spans=spans)
        return [found[index] for index in range(len(examples))]


def by_length(
    examples: Sequence[Example], characters: int = _MAX_CHARACTERS
) -> Iterator[list[int]]:
    """Groups of positions whose texts are about as long, so that little is padding."""
    order = iter(sorted(range(len(examples)), key=lambda index: -len(examples[index].text)))
    for longest in order:
        room = characters // (len(examples[longest].text) + 1)
        yield [longest, *islice(order, min(room, _MAX_EXAMPLES - 1))]
