"""The spans that a classifier reads beside a text, such as the two ends of a relation."""

from collections.abc import Sequence

import numpy as np
from attrs import Factory, frozen
from numpy.typing import NDArray

from genc.compiler.example import Example
from genc.runtime.text.words import Passage, Words


@frozen
class Arguments:
    roles: list[str] = Factory(list)
    """The labels of the spans that count."""
    most: int = 0
    required: bool = False

    def lacks(self, example: Example) -> str | None:
        if self.required and not any(span.label in self.roles for span in example.spans):
            return "spans labelled " + " or ".join(f"`{role}`" for role in self.roles[:6])
        return None

    def marked(self, example: Example, words: Words) -> Passage:
        spans = sorted(example.spans, key=lambda span: (span.label, span.start))
        marked = (
            (words.covering(span.start, span.end), self.roles.index(span.label) + 1)
            for span in spans
            if span.label in self.roles
        )
        return Passage(example, words, tuple(marked))

    def masks(self, passages: Sequence[Passage]) -> NDArray[np.bool_]:
        """[passages, arguments, words], true on each argument's words."""
        length = max(1, *(len(passage.words) for passage in passages))
        masks = np.zeros((len(passages), self.most, length), dtype=bool)
        for rows, passage in zip(masks, passages, strict=True):
            for row, (positions, _) in zip(rows, passage.marked, strict=False):
                row[positions.start : positions.stop] = True
        return masks
