"""A target that is one label, or a list of labels, as `classify` and `tag` have."""

import re
from ast import literal_eval
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from warnings import catch_warnings

from msgspec import DecodeError, json

from genc.compiler.example import Example
from genc.runtime.tasks.task import is_label, label_text

LABEL_COLUMNS = (
    "label labels label_text label_name intent intents category categories cats class sentiment"
).split()

_GAP = re.compile(r"""((?<![\[ ])['"])\s+(?=['"])""")
_NOT_PYTHON = ValueError, SyntaxError, TypeError, RecursionError, MemoryError


def is_label_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(is_label, value))


def labels_in(target: object) -> tuple[str, ...]:
    """A target's labels as text, sorted and each once."""
    if isinstance(target, list | tuple):
        return tuple(sorted(set(map(label_text, target))))
    return () if target is None else (label_text(target),)


def same_labels(predicted: Example, gold: Example) -> bool:
    return labels_in(predicted.target) == labels_in(gold.target)


def read_labels(values: Sequence[Any], multilabel: bool) -> list[Any]:
    """A column as one label to a row, or as a list to a row if some row lists none or several.

    Annotation tools put even a single label in a list, and leave out a list that is empty.
    """
    targets = [_labels(value) for value in values]
    lengths = {len(target) for target in targets if isinstance(target, list)}
    if multilabel or lengths - {1} or (lengths and None in targets):
        return [[] if each is None else [each] if is_label(each) else each for each in targets]
    return [each[0] if isinstance(each, list) and is_label_list(each) else each for each in targets]


def list_in(cell: str) -> Any:
    """The list that a cell holds, as JSON or as pandas writes it; otherwise the cell."""
    if cell.startswith("[") and cell.endswith("]"):
        try:
            return json.decode(cell)
        except (DecodeError, RecursionError):
            # NumPy writes no commas, and Python would join its strings into one.
            with catch_warnings(action="ignore"), suppress(*_NOT_PYTHON):
                return json.decode(json.encode(literal_eval(_GAP.sub(r"\1, ", cell))))
    return cell


def _labels(value: Any) -> Any:
    match value:
        case str():
            listed = list_in(value.strip())
            return _labels(listed) if isinstance(listed, list) else value.strip() or None
        case {"choices": list(chosen)}:  # Label Studio's JSON-MIN
            return chosen
        case dict() if value and all(isinstance(score, int | float) for score in value.values()):
            return [label for label, score in value.items() if score >= 0.5]  # spaCy's `cats`
        case list():
            return [label.strip() if isinstance(label, str) else label for label in value]
    return value
