"""Predicting with two graphs: an encoder that reads windows of pieces, and a head that reads texts.

They are apart so that the encoder can take windows of one length together, a few at a time,
whichever texts they come from. It then reads little padding, and a long text needs little memory.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from msgspec import json
from numpy.typing import NDArray
from tokenizers import Tokenizer

from genc.compiler.example import Example
from genc.runtime.decoding.arguments import Arguments
from genc.runtime.decoding.arrays import padded_array
from genc.runtime.decoding.calibration import Calibration
from genc.runtime.decoding.labels import decode_labels, labelled
from genc.runtime.decoding.predictor import Predictor
from genc.runtime.decoding.spans import decode_spans
from genc.runtime.export.folder import DESCRIPTION, ENCODER, HEAD, TOKENIZER, check_whole
from genc.runtime.export.session import Session, usable_threads
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.saved import SavedTask
from genc.runtime.text.pieces import Pieces, cut_passages
from genc.runtime.text.words import split

Arrays = dict[str, NDArray[Any]]
Graph = Callable[[Arrays], Arrays]

_PIECES_AT_ONCE = 1024
_MOST_PADDING = 24
"""One more call of the encoder costs as much as this many pieces."""


@frozen
class Description:
    task: SavedTask
    window: int
    characters: bool
    reads_nfc: bool
    arguments: Arguments
    labels: list[Any]
    slots: list[str]
    moves: list[list[float]]
    """The score of each [tag, next tag]."""
    calibration: Calibration


class Exported(Predictor):
    def __init__(
        self, description: Description, tokenizer: Tokenizer, encoder: Graph, head: Graph
    ) -> None:
        self.description = description
        self.calibration, self.reads_nfc = description.calibration, description.reads_nfc
        self._tokenizer, self._encoder, self._head = tokenizer, encoder, head
        self._moves = np.array(description.moves, np.float32)

    def lacks(self, example: Example) -> str | None:
        return self.description.arguments.lacks(example)

    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        model = self.description
        passages = [model.arguments.marked(e, split(e.text, model.characters)) for e in examples]
        pieces = cut_passages(self._tokenizer, passages, model.window)
        words = {
            "places": padded_array(pieces.places),
            "depths": padded_array(pieces.depths),
            "mask": _mask(pieces.places),
            "arguments": model.arguments.masks(passages),
        }
        found = self._head(self._encoded(pieces) | words)
        labels = None
        if model.labels:
            labels = decode_labels(found["logits"], model.labels, model.task.multilabel)
            if "tag_scores" not in found:
                return labelled(examples, labels)
        return [
            decode_spans(scores, self._moves, passage.words, model.slots).prediction(
                passage.example.text, labels[row] if labels else None
            )
            for row, (passage, scores) in enumerate(zip(passages, found["tag_scores"], strict=True))
        ]

    def _encoded(self, pieces: Pieces) -> Arrays:
        """From a tuned encoder, the states of all windows' pieces, end to end. From a frozen one,
        each text's sums over its windows."""
        windows: dict[int, Arrays] = {}
        for rows in pieces.by_length(_PIECES_AT_ONCE, _MOST_PADDING):
            ids, marks = ([each[row] for row in rows] for each in (pieces.windows, pieces.marks))
            found = self._encoder(
                {"pieces": padded_array(ids), "marks": padded_array(marks), "mask": _mask(ids)}
            )
            for place, row in enumerate(rows):
                windows[row] = {name: array[place] for name, array in found.items()}
        ordered = [windows[row] for row in range(len(windows))]
        encoded: Arrays = {}
        if "states" in ordered[0]:
            pairs = zip(ordered, pieces.windows, strict=True)
            encoded["states"] = np.concatenate([each["states"][: len(ids)] for each, ids in pairs])
        if "sums" in ordered[0]:
            starts = np.cumsum([0, *pieces.counts[:-1]])
            encoded["sums"] = np.add.reduceat(np.stack([each["sums"] for each in ordered]), starts)
        return encoded


def load_export(folder: Path) -> Exported:
    check_whole(folder)
    return Exported(
        json.decode((folder / DESCRIPTION).read_bytes(), type=Description),
        Tokenizer.from_file(str(folder / TOKENIZER)),
        Session(folder / ENCODER, usable_threads()),
        Session(folder / HEAD, threads=1),  # More would only compete with the encoder's.
    )


def _mask(rows: Sequence[Sequence[int]]) -> NDArray[np.bool_]:
    lengths = np.array([len(row) for row in rows])
    return np.arange(lengths.max()) < lengths[:, None]
