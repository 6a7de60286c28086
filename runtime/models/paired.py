"""Spans from one model and labels from another."""

from collections.abc import Sequence

from attrs import evolve
from msgspec import structs
from torch import Tensor

from genc.compiler.example import Example
from genc.runtime.models.model import Model
from genc.runtime.tasks.prediction import Prediction


class Paired(Model):
    """A few hundred steps teach an encoder a task's spans, but teach it labels far worse than
    kernel regression on its frozen vectors does."""

    def __init__(self, tagger: Model, classifier: Model) -> None:
        super().__init__(tagger.blueprint)
        self.tagger = tagger
        self.classifier = classifier
        self.calibration = evolve(tagger.calibration, target=classifier.calibration.target)

    def predict_batch(self, examples: Sequence[Example]) -> list[Prediction]:
        spans, labels = self.tagger.predict_batch(examples), self.classifier.predict_batch(examples)
        return [
            structs.replace(tagged, target=labelled.target, confidence=labelled.confidence)
            for tagged, labelled in zip(spans, labels, strict=True)
        ]

    def log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        return self.tagger.log_likelihoods(examples)
