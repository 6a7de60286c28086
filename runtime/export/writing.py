"""From a saved model to an export that is known to agree with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from math import isclose
from pathlib import Path

from msgspec import json

from genc.compiler.example import Example, Span
from genc.dsl.diagnostics import GencError, error
from genc.runtime.decoding.arguments import Arguments
from genc.runtime.decoding.predictor import Predictor
from genc.runtime.export import folder as files
from genc.runtime.export.exported import Description, Exported, load_export
from genc.runtime.export.graphs import Parts, Tracer
from genc.runtime.models.heads.label import LabelHead
from genc.runtime.models.heads.tags import TagHead
from genc.runtime.models.model import Model
from genc.runtime.tasks.exposure import EXPOSURE
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.saved import SavedTask
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import split

_TRACED = ["a b c", "a b c d e"]
"""Unequal, so that the traced graphs handle padding."""

_CHECKED = ["", "Yes", "Book 2 seats to Rome for 7:30, please.", "Đặt vé đi Huế, 明天早上"]
_NAMES_CHECKED = 8
_TOLERANCE = 0.005
"""Relative, as a text that means nothing to the model has chances near 0."""


def write_export(model: Predictor, saved: Path, folder: Path) -> None:
    """`saved` is the folder that `model` came from."""
    assert isinstance(model, Model)
    files.check_free(folder)
    device = next(model.parameters()).device
    try:
        _write(model.cpu(), saved, folder)  # Where the graphs will run.
    finally:
        model.to(device)


def _write(model: Model, saved: Path, folder: Path) -> None:
    parts = Parts(model)
    description, tokenizer = _described(model, parts), parts.hub_model.aligning_tokenizer()
    with files.replacing_export(folder) as made:
        encoder = Tracer(parts, made / files.ENCODER, files.WEIGHTS)
        tracing = Exported(description, tokenizer, encoder, Tracer(parts, made / files.HEAD))
        with _blaming_encoder(parts):
            tracing.predict_batch([_example(text, description) for text in _TRACED])
        (made / files.DESCRIPTION).write_bytes(json.encode(description))
        (made / files.TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
        if (saved / EXPOSURE).exists():
            shutil.copyfile(saved / EXPOSURE, made / EXPOSURE)
        files.seal(made)
        with _blaming_encoder(parts):
            _check_agreement(model, load_export(made))


def _described(model: Model, parts: Parts) -> Description:
    tags = parts.head if isinstance(parts.head, TagHead) else None
    return Description(
        task=SavedTask.of(model.blueprint.task),
        window=parts.hub_model.limit,
        characters=bool(model.blueprint.plan.characters),
        reads_nfc=model.reads_nfc,
        arguments=parts.head.arguments if isinstance(parts.head, LabelHead) else Arguments(),
        labels=list(parts.labels.values) if parts.labels else [],
        slots=tags.slots.items if tags else [],
        moves=tags.moves().tolist() if tags else [],
        calibration=model.calibration,
    )


def _check_agreement(model: Model, exported: Exported) -> None:
    """On texts of many lengths, among them one that needs several windows."""
    description = exported.description
    names = [*map(label_text, description.labels), *description.slots][:_NAMES_CHECKED]
    long = " ".join(islice(cycle(" ".join(_CHECKED).split()), description.window // 2 + 20))
    examples = [_example(text, description) for text in [*_CHECKED, *names, long]]
    pairs = zip(model.predict_raw(examples), exported.predict_raw(examples), strict=True)
    for wanted, found in pairs:
        if not _agree(wanted, found):
            raise ValueError(f"it gives another prediction for {wanted.text!r:.40}")


def _example(text: str, description: Description) -> Example:
    words = split(text)
    spans = map(Span, words.starts, words.ends, description.arguments.roles)
    return Example(text, None, tuple(spans))


def _agree(first: Prediction, second: Prediction) -> bool:
    """Rounding may decide between two spans that are as likely, so neither is above a half."""
    one, other = (dict(zip(p.spans, p.span_confidences, strict=False)) for p in (first, second))
    chances = [(one[span], other[span]) for span in one.keys() & other.keys()]
    chances.append((first.confidence or 0, second.confidence or 0))
    return (
        first.target == second.target
        and all(isclose(a, b, rel_tol=_TOLERANCE, abs_tol=1e-12) for a, b in chances)
        and all((one | other)[span] < 0.5 + _TOLERANCE for span in one.keys() ^ other.keys())
    )


@contextmanager
def _blaming_encoder(parts: Parts) -> Iterator[None]:
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception as cause:  # Each of hundreds of architectures fails in its own way.
        text = cause.diagnostics[0].message if isinstance(cause, GencError) else str(cause)
        reason = next(iter(text.strip().splitlines()), type(cause).__name__)
        message = f"the encoder `{parts.hub_model.name}` does not work as ONNX: {reason:.300}"
        fix = "train with another encoder, such as the default, or use the run folder itself"
        raise error("cannot-export", message, fix=fix) from None
