"""`model kernel`: kernel ridge regression from frozen sentence vectors to labels.

It has no steps to take: one linear system gives the model, and the same system gives each
example's prediction as if it had been left out, from which the confidences are calibrated.
"""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from genc.compiler.example import Example
from genc.runtime.decoding.calibration import Calibration, Logistic
from genc.runtime.decoding.labels import labelled
from genc.runtime.models.blueprint import Blueprint
from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.models.heads.label import LabelSet
from genc.runtime.models.model import Model
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import label_text

_EARLIER_LAYERS = 0.4
"""Their weight in the similarity of two texts, against 1 for the last layer."""

_SHARPNESS = 1.5
RIDGE = 0.04

_LOG_ODDS, _LOG_ODDS_SPREAD = Logistic(slope=15, offset=-5), Logistic(slope=4, offset=2)
"""A prior for how a label's score, near 0 or 1, turns into its log-odds."""


class Kernel(Model):
    centre: Tensor
    support: Tensor
    """The features of each training text."""
    coefficients: Tensor

    def __init__(self, blueprint: Blueprint, encoder: FrozenEncoder) -> None:
        super().__init__(blueprint)
        self.encoder = encoder
        self.labels = LabelSet(blueprint.facts["labels"], blueprint.task.multilabel)
        size = blueprint.facts["size"]
        self.register_buffer("centre", torch.zeros(encoder.width))
        self.register_buffer("support", torch.zeros(size, 2 * encoder.width))
        self.register_buffer("coefficients", torch.zeros(size, len(self.labels.values)))
        self.offset = nn.Parameter(torch.zeros(()), requires_grad=False)

    def forward(self, pooled: Tensor) -> Tensor:
        """The logits of no label, and of each label."""
        scores = similarity(features(pooled, self.centre), self.support) @ self.coefficients
        return pad(scores + self.offset, (1, 0))

    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        return self._predictions(self(self._pooled(examples)), examples)

    @torch.no_grad()
    def logits(self, examples: Sequence[Example]) -> Tensor:
        return torch.cat([self(part) for part in torch.split(self._pooled(examples), 1024)]).cpu()

    def log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        return self.labels.log_probability(self.logits(examples), self.labels.targets(examples))

    @torch.no_grad()
    def fit(self, examples: Sequence[Example], weights: Sequence[float], real: int) -> None:
        """The first `real` examples owe nothing to one another, so they can calibrate the model.
        The generated ones cannot help with that, as they may quote the real ones."""
        pooled = self._pooled(examples)
        self.centre = normalize(pooled[: real or None, 1]).mean(0)
        self.support = features(pooled, self.centre)
        wanted = self.labels.indicators(examples).to(pooled)
        system = similarity(self.support, self.support)
        system.diagonal().add_(RIDGE / torch.tensor(weights).to(pooled))
        factor = torch.linalg.cholesky(system)
        self.coefficients = torch.cholesky_solve(wanted, factor)

        # The leading block of a Cholesky factor is the factor of the leading block.
        inverse = torch.cholesky_inverse(factor[:real, :real])
        left_out = (wanted[:real] - inverse @ wanted[:real] / inverse.diagonal()[:, None]).cpu()
        kept = [index for index in range(real) if not isinstance(examples[index], Name)]
        line = log_odds_line(left_out[kept], wanted[kept].cpu())
        self.coefficients *= line.slope
        self.offset.fill_(line.offset)
        gold = [examples[index] for index in kept]
        raw = self._predictions(pad(line.slope * left_out[kept] + line.offset, (1, 0)), gold)
        self.calibration = Calibration().fitted(raw, gold, get_task(self.blueprint.task))

    def _pooled(self, examples: Sequence[Example]) -> Tensor:
        return self.encoder.pooled([example.text for example in examples]).to(self.centre.device)

    def _predictions(self, logits: Tensor, examples: Sequence[Example]) -> list[Prediction]:
        return labelled(examples, self.labels.decode(logits))


class Name(Example, gc=False):
    """A label's name, as one more example of it."""


def names_of(labels: Sequence[object]) -> list[Example]:
    """`card_arrival` and `PlayMusic` say what they mean. Codes, such as `LABEL_0`, do not."""
    words = (re.findall(r"[^\W_]+", _spaced(label_text(label))) for label in labels)
    return [
        Name(" ".join(name).lower(), label)
        for label, name in zip(labels, words, strict=True)
        if name and all(word.isalpha() for word in name) and len("".join(name)) > 1
    ]


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def features(pooled: Tensor, centre: Tensor) -> Tensor:
    """Unit vectors. All texts are much alike in the earlier layers, until those are centred."""
    last, earlier = normalize(pooled, dim=2).unbind(1)
    earlier = _EARLIER_LAYERS**0.5 * normalize(earlier - centre)
    return normalize(torch.cat([last, earlier], 1))


def log_odds_line(left_out: Tensor, wanted: Tensor) -> Logistic:
    """From the scores of labels for held-out examples to their log-odds."""
    return _LOG_ODDS.fitted(left_out, wanted, _LOG_ODDS_SPREAD)


def similarity(first: Tensor, second: Tensor) -> Tensor:
    return (first @ second.T).sub_(1).mul_(_SHARPNESS).exp_()
