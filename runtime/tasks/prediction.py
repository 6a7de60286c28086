"""What a model says about a text."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import structs

from genc.compiler.example import Example


class Prediction(Example, gc=False, kw_only=True):
    """A confidence is the chance of being right, from 0 to 1."""

    confidence: float | None = None
    span_confidences: tuple[float, ...] = ()
    """One for each span, or none if the model gives none."""
    columns: Mapping[str, Any] | None = None
    """The other columns of the row that the text came from, such as its id."""

    def record(self) -> dict[str, Any]:
        record = super().record()
        for span, confidence in zip(record["spans"], self.span_confidences, strict=False):
            span["confidence"] = confidence
        if self.confidence is not None:
            record["confidence"] = self.confidence
        return {**self.columns, **record} if self.columns else record

    def abstaining(self, below: float) -> Self:
        """Without the target and the spans whose confidence is known to be below a level."""
        unsure = self.confidence is not None and self.confidence < below
        kept = structs.replace(self, target=None) if unsure else self
        if not self.span_confidences:
            return kept
        sure = [index for index, chance in enumerate(self.span_confidences) if chance >= below]
        return structs.replace(
            kept,
            spans=tuple(self.spans[index] for index in sure),
            span_confidences=tuple(self.span_confidences[index] for index in sure),
        )
