"""Labels and spans by kernel ridge regression on a frozen encoder's vectors."""

from collections import Counter
from collections.abc import Sequence, Set

import torch
from msgspec import structs
from torch import Tensor
from torch.nn.functional import normalize, pad

from genc.compiler.example import Example
from genc.runtime.models import kernel
from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.models.heads.label import LabelSet, survey_labels
from genc.runtime.review.quoting import leaving_with
from genc.runtime.review.ridge import Ridge
from genc.runtime.review.tagger import Tagger
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tag import has_label
from genc.runtime.tuning.predictor import HeldOut

_LANDMARKS = 2_000
_TEXTS_AT_ONCE = 500

_BESIDE_SPANS = 400
"""How many generated examples teach the labels of `tag`. Each must be encoded again."""


class Regression:
    """`share` is the weight of the real examples, all together, against the generated ones. As in
    `model kernel`, no generated example weighs more than a real one."""

    def __init__(
        self,
        task: Task,
        real: Sequence[Example],
        generated: Sequence[Example],
        share: float,
        encoder: FrozenEncoder,
    ) -> None:
        self._real = real
        known = {example.text for example in real}
        novel = [example for example in generated if example.text not in known]
        copies = Counter(map(_identity, novel))
        distinct = {_identity(example): example for example in novel}
        each = (1 - share) / max(share, 1e-6) * len(real) / max(1, len(generated))
        weights = [1.0] * len(real) + [min(1.0, each * copies[key]) for key in distinct]
        examples = [*real, *distinct.values()]
        self._leaving = leaving_with(real, examples[len(real) :])
        self._tagger = self._labeller = None
        if task.predicts_spans:
            self._tagger = Tagger(examples, weights, encoder)
        if not task.predicts_spans or any(map(has_label, real)):
            end = len(real) + _BESIDE_SPANS if task.predicts_spans else len(examples)
            leaving = [{place for place in each if place < end} for each in self._leaving]
            self._labeller = _Labeller(task, examples[:end], weights[:end], encoder, leaving)

    def held_out(self) -> list[HeldOut]:
        found = [HeldOut(Prediction(example.text), 0.0) for example in self._real]
        if self._tagger:
            found = [self._tagger.held_out(*each) for each in enumerate(self._leaving)]
        if self._labeller:
            pairs = zip(found, self._labeller.held_out, strict=True)
            found = [HeldOut(_both(a.prediction, b.prediction), a.loss + b.loss) for a, b in pairs]
        return found

    def predict(self, inputs: Sequence[str]) -> list[Prediction]:
        """A confidence here is that the label and the spans are all right."""
        found: list[Prediction] = []
        for start in range(0, len(inputs), _TEXTS_AT_ONCE):
            texts = inputs[start : start + _TEXTS_AT_ONCE]
            spans = self._tagger.predict(texts) if self._tagger else [*map(Prediction, texts)]
            labels = self._labeller.predict(texts) if self._labeller else None
            found += map(_jointly, spans, labels) if labels else spans
        return found


class _Labeller:
    """`model kernel`, with each label's name as one more example."""

    def __init__(
        self,
        task: Task,
        examples: Sequence[Example],
        weights: Sequence[float],
        encoder: FrozenEncoder,
        leaving: Sequence[Set[int]],
    ) -> None:
        counts = [not task.predicts_spans or has_label(example) for example in examples]
        labels = survey_labels(e for e, counted in zip(examples, counts, strict=True) if counted)
        names = kernel.names_of(labels)
        self._labels, self._encoder = LabelSet(labels, task.multilabel), encoder
        texts, real = [example.text for example in (*examples, *names)], len(leaving)
        self._centre = normalize(encoder.pooled(texts[:real])[:, 1]).mean(0)
        inputs, wanted = self._inputs(texts), self._labels.indicators([*examples, *names]).float()
        counted = torch.tensor(counts + [True] * len(names))
        mass = torch.tensor([*weights, *[1.0] * len(names)]).where(counted, 1e-6)
        landmarks = inputs[mass.argsort(descending=True, stable=True)[:_LANDMARKS]]
        self._ridge = Ridge(kernel.similarity, inputs, wanted, kernel.RIDGE / mass, landmarks)

        left_out = (torch.tensor([own, *others - {own}]) for own, others in enumerate(leaving))
        scores = torch.stack([self._ridge.scores_without(places)[0] for places in left_out])
        self._line = kernel.log_odds_line(scores[counted[:real]], wanted[:real][counted[:real]])
        targets = self._labels.targets(examples[:real])
        losses = -self._labels.log_probability(self._logits(scores), targets) * counted[:real]
        self.held_out = [*map(HeldOut, self._decoded(texts[:real], scores), losses.tolist())]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        return self._decoded(texts, self._ridge.scores(self._inputs(texts)))

    def _inputs(self, texts: Sequence[str]) -> Tensor:
        return kernel.features(self._encoder.pooled(texts), self._centre)

    def _logits(self, scores: Tensor) -> Tensor:
        return pad(self._line.slope * scores + self._line.offset, (1, 0))

    def _decoded(self, texts: Sequence[str], scores: Tensor) -> list[Prediction]:
        decoded = zip(texts, self._labels.decode(self._logits(scores)), strict=True)
        return [Prediction(text, target, confidence=chance) for text, (target, chance) in decoded]


def _identity(example: Example) -> str:
    return repr((example.text, example.target, example.spans))


def _both(spans: Prediction, label: Prediction) -> Prediction:
    return structs.replace(spans, target=label.target, confidence=label.confidence)


def _jointly(spans: Prediction, label: Prediction) -> Prediction:
    chance = (1 if spans.confidence is None else spans.confidence) * (label.confidence or 0)
    return structs.replace(spans, target=label.target, confidence=chance)
