"""What a model says about a text."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import structs

from genc.compiler.example import Example


class Prediction(Example, gc=False, kw_only=True, eq=False):
    """A confidence is the chance of being right, from 0 to 1."""

    confidence: float | None = None
    span_confidences: tuple[float, ...] = ()
    """One for each span, or none if the model gives none."""
    columns: Mapping[str, Any] | None = None
    """The other columns of the row that the text came from, such as its id."""

    def __eq__(self, other: object) -> bool:
        """It equals the example that it predicts, however sure it is."""
        if not isinstance(other, Example):
            return NotImplemented
        return (self.text, self.target, self.spans) == (other.text, other.target, other.spans)

    def record(self) -> dict[str, Any]:
        record = super().record()
        for span, confidence in zip(record["spans"], self.span_confidences, strict=False):
            span["confidence"] = confidence
        if self.confidence is not None:
            record["confidence"] = self.confidence
        return {**self.columns, **record} if self.columns else record

    def extras(self) -> dict[str, Any]:
        """What a format with no place for them can write beside the text, target and spans."""
        extras = dict(self.columns or {})
        if self.confidence is not None:
            extras["confidence"] = self.confidence
        if self.span_confidences:
            extras["span_confidences"] = self.span_confidences
        return extras

    def answered(self, answer: Example) -> "Prediction":
        """A model's answer to this input, with the input's columns."""
        if isinstance(answer, Prediction):
            return structs.replace(answer, columns=self.columns)
        return Prediction(answer.text, answer.target, answer.spans, columns=self.columns)

    @property
    def lacks_confidence(self) -> bool:
        """Whether it says something, and not how sure it is."""
        says = self.target is not None or bool(self.spans)
        return says and self.confidence is None and not self.span_confidences

    def abstaining(self, below: float) -> Self:
        """Without the target and the spans whose confidence is known to be below a level."""
        unsure = self.confidence is not None and self.confidence < below
        return (structs.replace(self, target=None) if unsure else self).without_spans_below(below)

    def without_spans_below(self, below: float) -> Self:
        if not self.span_confidences:
            return self
        sure = [index for index, chance in enumerate(self.span_confidences) if chance >= below]
        return structs.replace(
            self,
            spans=tuple(self.spans[index] for index in sure),
            span_confidences=tuple(self.span_confidences[index] for index in sure),
        )
