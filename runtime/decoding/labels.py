"""From a score for each label to a text's target."""

from collections.abc import Sequence

import numpy as np

from genc.compiler.example import Example
from genc.runtime.decoding.calibration import Floats, sigmoid
from genc.runtime.tasks.prediction import Prediction

_LIKELY_ENOUGH = 0.4
"""F1 is highest when a label is given from a chance of half the best F1 (Lipton et al. 2014)."""


def decode_labels(
    logits: Floats, labels: Sequence[object], multilabel: bool
) -> list[tuple[object, float]]:
    """Each row's target, and its chance. The first logit stands for none of the labels, which is
    never the answer where a text has one label: it only takes its share of the chance."""
    log_odds = np.nan_to_num(logits[:, 1:] - logits[:, :1]).astype(np.float64)
    if multilabel:
        given = sigmoid(log_odds) > _LIKELY_ENOUGH
        chances = sigmoid(np.where(given, log_odds, -log_odds)).prod(1)
        targets: list[object] = [[labels[i] for i in np.flatnonzero(row).tolist()] for row in given]
    else:
        chances = np.exp(log_odds.max(1) - np.logaddexp.reduce(log_odds, 1, initial=0))
        targets = [labels[index] for index in log_odds.argmax(1)]
    return list(zip(targets, chances.tolist(), strict=True))


def labelled(
    examples: Sequence[Example], decoded: Sequence[tuple[object, float]]
) -> list[Prediction]:
    return [
        Prediction(example.text, target, example.spans, confidence=chance)
        for example, (target, chance) in zip(examples, decoded, strict=True)
    ]
