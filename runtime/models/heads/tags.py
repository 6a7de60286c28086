"""The head of `tag`: p(label | text) p(spans | label, text)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from genc.compiler.example import Example, Span
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.chain import OUTSIDE, Chain, begin_tag, is_inside, slot_of
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.heads.label import Labeller, survey_labels
from genc.runtime.models.tensors import (
    IMPOSSIBLE,
    UNKNOWN,
    Tensors,
    Vocabulary,
    best_known,
    distinct,
    log_probability,
    padded,
)
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import Passage, Words

# The starting score of a slot under a label that it was never seen with.
_UNSEEN_PAIR = -4.0


class TagHead(Head):
    def __init__(
        self,
        width: int,
        plan: ModelPlan,
        slots: list[str],
        labels: list[object],
        slots_by_label: dict[str, list[str]],
    ) -> None:
        super().__init__()
        self.slots = Vocabulary(slots)
        self.labeller = Labeller(width, plan, labels, arguments=0) if labels else None
        # A tag's score adds up from its slot and from `B` or `I`, so rare tags share evidence.
        self.slot_scores = nn.Linear(width, len(self.slots))
        self.place_scores = nn.Linear(width, 3)
        self.affinity = nn.Parameter(torch.zeros(len(labels) + 1, len(self.slots)))
        for number, label in enumerate(labels, 1):
            seen = set(slots_by_label[label_text(label)])
            unseen = torch.tensor([slot not in seen for slot in slots])
            self.affinity.data[number, 1:] = _UNSEEN_PAIR * unseen
        self.chain = Chain(len(self.slots))

    @classmethod
    def survey(
        cls, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        examples = [*real, *generated]
        labelled = [*filter(has_label, examples)] if any(map(has_label, real or generated)) else []
        by_label: dict[str, set[str]] = {label_text(example.target): set() for example in labelled}
        for example in labelled:
            by_label[label_text(example.target)].update(span.label for span in example.spans)
        return {
            "slots": distinct(span.label for example in examples for span in example.spans),
            "labels": survey_labels(labelled),
            "slots_by_label": {label: sorted(slots) for label, slots in by_label.items()},
        }

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        targets = {"tags": padded([self._tags(passage) for passage in passages], OUTSIDE)}
        if self.labeller:
            targets["labels"] = self.labeller.numbers(passages)
            targets["labelled"] = torch.tensor([has_label(p.example) for p in passages])
        return targets

    def _tags(self, passage: Passage) -> list[int]:
        """A span that ends inside a word takes all of it, unless an earlier span has."""
        tags = [OUTSIDE] * len(passage.words)
        for span in passage.example.spans:
            begin = begin_tag(self.slots.number(span.label))
            free = [i for i in passage.words.covering(span.start, span.end) if tags[i] == OUTSIDE]
            for position in free:
                tags[position] = begin + (position != free[0])
        return tags

    def _scores(self, states: Tensor, labels: Tensor | None) -> Tensor:
        slots, places = self.slot_scores(states), self.place_scores(states)
        if labels is not None:
            slots = slots + self.affinity[labels, None]
        in_spans = slots[..., None] + places[..., None, 1:]
        return torch.cat([places[..., :1], in_spans.flatten(2)], -1)

    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        scores = self._scores(encoded.states, targets.get("labels"))
        total: Tensor = self.chain(scores, targets["tags"], encoded.mask)
        if self.labeller:
            of_label = log_probability(self.labeller(encoded), targets["labels"])
            total = total + of_label * targets["labelled"]
        return total

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Example]:
        labels, values = None, [None] * len(passages)
        if self.labeller:
            labels = best_known(self.labeller(encoded))
            values = [self.labeller.values[number] for number in labels.tolist()]
        scores = self._scores(encoded.states, labels)
        scores[..., begin_tag(UNKNOWN) : begin_tag(UNKNOWN + 1)] = IMPOSSIBLE
        paths = self.chain.decode(scores, encoded.mask)
        return [
            Example(passage.example.text, value, self._spans(passage.words, tags))
            for passage, value, tags in zip(passages, values, paths, strict=True)
        ]

    def _spans(self, words: Words, tags: Sequence[int]) -> tuple[Span, ...]:
        spans: list[Span] = []
        for start, end, tag in zip(words.starts, words.ends, tags, strict=False):
            if tag != OUTSIDE:
                first = spans.pop().start if is_inside(tag) else start
                spans.append(Span(first, end, self.slots[slot_of(tag)]))
        return tuple(spans)
