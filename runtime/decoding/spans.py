"""From a score for each word and BIO tag to spans, each with its chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genc.compiler.example import Span
from genc.runtime.decoding.calibration import Floats
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import Words

OUTSIDE = 0

_LEAST_SCORE = -30
"""Below a word's best tag. It keeps the sums within range."""


def begin_tag(slot: int) -> int:
    """The tag of a span's first word. The next number tags its other words."""
    return 1 + 2 * slot


def slot_of(tag: int) -> int:
    return (tag - 1) // 2


def is_inside(tag: int) -> bool:
    return tag != OUTSIDE and tag % 2 == 0


class Tagging(NamedTuple):
    spans: tuple[Span, ...]
    span_chances: tuple[float, ...]
    chance: float
    """That these are exactly the text's spans."""

    def prediction(self, text: str, label: tuple[object, float] | None) -> Prediction:
        """Its confidence is the label's if it has one, and otherwise that of all its spans."""
        target, chance = label or (None, self.chance)
        return Prediction(
            text, target, self.spans, confidence=chance, span_confidences=self.span_chances
        )


def decode_spans(scores: Floats, moves: Floats, words: Words, slots: Sequence[str]) -> Tagging:
    """The likeliest tagging under a linear chain. `scores` is [words or more, tags], and `moves`
    is [tag, next tag]; a text starts as if after `OUTSIDE`."""
    if not words:
        return Tagging((), (), 1.0)
    scores = scores[: len(words)]
    tags = _viterbi(scores, moves)
    odds = np.exp((scores - scores.max(1, keepdims=True)).clip(min=_LEAST_SCORE), dtype=np.float64)
    steps = np.exp(moves, dtype=np.float64)
    odds, forward, backward = _forward_backward(odds, steps)
    along = odds[range(len(tags)), tags] * steps[[OUTSIDE, *tags[:-1]], tags]
    spans, chances = [], []
    for first, last in _stretches(tags):
        tag, slot = tags[last], slot_of(tags[first])
        ending = backward[last, tag]
        if last + 1 < len(tags):  # Less the chance that the span goes on.
            inside = begin_tag(slot) + 1
            ending -= steps[tag, inside] * odds[last + 1, inside] * backward[last + 1, inside]
        spans.append(Span(words.starts[first], words.ends[last], slots[slot]))
        chances.append(forward[first, tags[first]] * along[first + 1 : last + 1].prod() * ending)
    return Tagging(tuple(spans), tuple(map(float, chances)), float(along.prod()))


def _viterbi(scores: Floats, moves: Floats) -> list[int]:
    best, origins = scores[0] + moves[OUTSIDE], []
    for step in scores[1:]:
        arriving = best[:, None] + moves
        origins.append(arriving.argmax(0))
        best = arriving.max(0) + step
    path = [int(best.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


def _forward_backward(odds: Floats, steps: Floats) -> tuple[Floats, Floats, Floats]:
    """The odds, rescaled so that all taggings sum to 1, and both passes' messages."""
    odds, forward, backward = odds.copy(), np.empty_like(odds), np.ones_like(odds)
    expected = steps[OUTSIDE]
    for word in range(len(odds)):
        odds[word] /= expected @ odds[word]
        forward[word] = expected * odds[word]
        expected = forward[word] @ steps
    for word in range(len(odds) - 1, 0, -1):
        backward[word - 1] = steps @ (odds[word] * backward[word])
    return odds, forward, backward


def _stretches(tags: Sequence[int]) -> list[tuple[int, int]]:
    """The first and the last word of each span."""
    found: list[tuple[int, int]] = []
    for word, tag in enumerate(tags):
        if tag != OUTSIDE:
            found.append((found.pop()[0] if is_inside(tag) else word, word))
    return found
