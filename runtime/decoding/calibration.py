"""Making a model's chances true: Platt scaling, fitted on held-out examples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen
from msgspec import structs
from numpy.typing import ArrayLike, NDArray

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tag import trimmed_spans

Floats = NDArray[np.floating[Any]]

_NEWTON_STEPS = 50
_NEARLY = 1e-9


@frozen
class Logistic:
    """A line from scores to log-odds."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, scores: ArrayLike) -> Floats:
        return self.slope * np.asarray(scores, np.float64) + self.offset

    def fitted(self, scores: ArrayLike, outcomes: ArrayLike, spread: "Logistic") -> "Logistic":
        """The likeliest line, under a Gaussian prior around this one with the standard deviations
        `spread`. A dozen examples therefore move it little, and it never turns downwards."""
        inputs = np.ravel(scores).astype(np.float64)
        design, wanted = np.stack([inputs, np.ones_like(inputs)], 1), np.ravel(outcomes)
        prior = np.array([self.slope, self.offset])
        precision = np.array([spread.slope, spread.offset]) ** -2.0
        line = prior
        for _ in range(_NEWTON_STEPS):
            chances = sigmoid(design @ line)
            gradient = design.T @ (chances - wanted) + precision * (line - prior)
            curvature = (design.T * chances * (1 - chances)) @ design + np.diag(precision)
            step = np.linalg.solve(curvature, gradient)
            # From far away, a whole step overshoots.
            line = line - step / max(1.0, np.abs(design @ step).max(initial=0) / 2)
            if np.abs(step).max() < 1e-6:
                break
        return Logistic(max(float(line[0]), self.slope / 10), float(line[1]))


_SPREAD = Logistic(slope=0.2, offset=0.5)


@frozen
class Calibration:
    """What turns a model's own log-odds, of a target and of a span, into true ones."""

    target: Logistic = Logistic()
    span: Logistic = Logistic()
    least_span: float = 0.0
    """A span with less of a chance costs more F1 than it gains, and is left out."""

    def __call__(self, raw: Prediction) -> Prediction:
        chance = raw.confidence
        calibrated = structs.replace(
            raw,
            confidence=None if chance is None else _chances(self.target, [chance])[0],
            span_confidences=_chances(self.span, raw.span_confidences),
        )
        return calibrated.without_spans_below(self.least_span)

    def fitted(self, raw: Sequence[Prediction], gold: Sequence[Example], task: Task) -> Self:
        """`raw` are predictions before any calibration, for examples that the model never saw."""
        pairs = [(p, g) for p, g in zip(raw, gold, strict=True) if p.confidence is not None]
        targets = [(p.confidence or 0, task.has_right_target(p, g)) for p, g in pairs]
        spans = [
            (chance, span in trimmed_spans(g))
            for p, g in pairs
            for span, chance in zip(p.spans, p.span_confidences, strict=False)
        ]
        return evolve(
            self, target=_refitted(self.target, targets), span=_refitted(self.span, spans)
        )


def sigmoid(log_odds: ArrayLike) -> Floats:
    chances: Floats = np.exp(-np.logaddexp(0, -np.asarray(log_odds)))
    return chances


def _log_odds(chances: ArrayLike) -> Floats:
    within = np.clip(chances, _NEARLY, 1 - _NEARLY)
    log_odds: Floats = np.log(within / (1 - within))
    return log_odds


def _chances(line: Logistic, raw: Sequence[float]) -> tuple[float, ...]:
    return tuple(sigmoid(line(_log_odds(raw))).round(6).tolist()) if raw else ()


def _refitted(line: Logistic, trials: Sequence[tuple[float, bool]]) -> Logistic:
    chances, outcomes = np.array(trials, np.float64).reshape(-1, 2).T
    return line.fitted(_log_odds(chances), outcomes, _SPREAD)
