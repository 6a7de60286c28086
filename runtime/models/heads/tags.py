"""The head of `tag`: p(label | text) p(spans | label, text)."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.decoding.spans import OUTSIDE, begin_tag, decode_spans
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.chain import Chain
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.heads.label import Labeller, LabelSet, survey_labels
from genc.runtime.models.tensors import (
    UNKNOWN,
    Tensors,
    Vocabulary,
    best_known,
    distinct,
    padded,
)
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import Passage

# The starting score of a slot under a label that it was never seen with.
_UNSEEN_PAIR = -4.0


class TagHead(Head):
    growing = ("slots", "labels", "slots_by_label")

    def __init__(
        self,
        width: int,
        plan: ModelPlan,
        slots: list[str],
        labels: list[object],
        slots_by_label: dict[str, list[str]],
        multilabel: bool = False,
    ) -> None:
        super().__init__()
        self.slots = Vocabulary(slots)
        self.labeller = Labeller(width, plan, LabelSet(labels, multilabel), 0) if labels else None
        self.conditioned = bool(labels) and not multilabel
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
        cls, task: Task, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        examples = [*real, *generated]
        labelled = [*filter(has_label, examples)] if any(map(has_label, real or generated)) else []
        by_label = defaultdict[str, set[str]](set)
        for example in labelled:
            for label in task.target_labels(example):
                by_label[label].update(span.label for span in example.spans)
        return {
            "slots": distinct(span.label for example in examples for span in example.spans),
            "labels": survey_labels(labelled),
            "slots_by_label": {label: sorted(slots) for label, slots in by_label.items()},
            "multilabel": task.multilabel,
        }

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        targets = {"tags": padded([self._tags(passage) for passage in passages], OUTSIDE)}
        if self.labeller:
            targets["labels"] = self.labeller.labels.targets([p.example for p in passages])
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
        scores = self._scores(encoded.states, targets["labels"] if self.conditioned else None)
        total: Tensor = self.chain(scores, targets["tags"], encoded.mask)
        if self.labeller:
            logits = self.labeller(encoded)
            of_label = self.labeller.labels.log_probability(logits, targets["labels"])
            total = total + of_label * targets["labelled"]
        return total

    def tag_scores(self, encoded: Encoded) -> Tensor:
        """[passages, words, tags], given the likeliest label, and for the known slots alone."""
        labels = best_known(self.labeller(encoded)) if self.labeller and self.conditioned else None
        return self._scores(encoded.states, labels)[..., self._known_tags()]

    def moves(self) -> Tensor:
        """Between the tags of `tag_scores`."""
        return self.chain.moves()[self._known_tags()][:, self._known_tags()]

    def _known_tags(self) -> list[int]:
        return [OUTSIDE, *range(begin_tag(UNKNOWN + 1), begin_tag(len(self.slots)))]

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Prediction]:
        scores, moves = self.tag_scores(encoded).cpu().numpy(), self.moves().cpu().numpy()
        labels = self.labeller.labels.decode(self.labeller(encoded)) if self.labeller else None
        return [
            decode_spans(scores[row], moves, passage.words, self.slots.items).prediction(
                passage.example.text, labels[row] if labels else None
            )
            for row, passage in enumerate(passages)
        ]
