"""The head of `classify`."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.tensors import (
    Tensors,
    Vocabulary,
    attend,
    best_known,
    log_probability,
    masked_mean,
)
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import Passage, Words

_MAX_ARGUMENTS = 4


def survey_labels(examples: Iterable[Example]) -> list[object]:
    """Each label, in the form in which it first occurs."""
    labels: dict[str, object] = {}
    for example in examples:
        labels.setdefault(label_text(example.target), example.target)
    return list(labels.values())


class Labeller(nn.Module):
    """Logits of the labels, from the summary, an attended state and each argument's state."""

    def __init__(self, width: int, plan: ModelPlan, labels: list[object], arguments: int) -> None:
        super().__init__()
        self.values = [None, *labels]
        self.labels = Vocabulary(map(label_text, labels))
        # A memory's summary is its answer: a look at the words beside it only invites overfitting.
        attends = plan.attention and plan.kind != "memory"
        self.attention = nn.Linear(width, 1, bias=False) if attends else None
        self.output = nn.Linear(width * (1 + attends + arguments), len(self.labels))

    def numbers(self, passages: Sequence[Passage]) -> Tensor:
        return torch.tensor([self.labels.number(label_text(p.example.target)) for p in passages])

    def forward(self, encoded: Encoded, arguments: Tensor | None = None) -> Tensor:
        views = [encoded.summary[:, None]]
        if self.attention:
            views.append(attend(self.attention(encoded.states).mT, encoded.states, encoded.mask))
        if arguments is not None:
            views.append(masked_mean(encoded.states, arguments))
        logits: Tensor = self.output(torch.cat(views, 1).flatten(1))
        return logits


class LabelHead(Head):
    def __init__(
        self,
        width: int,
        plan: ModelPlan,
        labels: list[object],
        roles: list[str],
        arguments: int,
        always_marked: bool,
    ) -> None:
        super().__init__()
        self.roles = Vocabulary(roles)
        self.arguments = arguments
        self.always_marked = always_marked
        self.labeller = Labeller(width, plan, labels, arguments)

    @classmethod
    def survey(
        cls, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        # Spans that only the grammar makes will be missing when the model is used.
        marked = [example.spans for example in real or generated]
        return {
            "labels": survey_labels([*real, *generated]),
            "roles": sorted({span.label for spans in marked for span in spans}),
            "arguments": min(max(map(len, marked), default=0), _MAX_ARGUMENTS),
            "always_marked": bool(marked) and all(marked),
        }

    def lacks(self, example: Example) -> str | None:
        if self.always_marked and not any(self.roles.number(s.label) for s in example.spans):
            return "spans labelled " + " or ".join(f"`{role}`" for role in self.roles.items[:6])
        return None

    def read(self, example: Example, words: Words) -> list[Passage]:
        spans = sorted(example.spans, key=lambda span: (span.label, span.start))
        marked = [(words.covering(s.start, s.end), self.roles.number(s.label)) for s in spans]
        return [Passage(example, words, tuple(pair for pair in marked if pair[1]))]

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        return {"labels": self.labeller.numbers(passages), "arguments": self._arguments(passages)}

    def _arguments(self, passages: Sequence[Passage]) -> Tensor:
        length = max(1, *(len(passage.words) for passage in passages))
        masks = torch.zeros(len(passages), self.arguments, length, dtype=torch.bool)
        for rows, passage in zip(masks.numpy(), passages, strict=True):
            for row, (positions, _) in zip(rows, passage.marked, strict=False):
                row[positions.start : positions.stop] = True
        return masks

    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        return log_probability(self.labeller(encoded, targets["arguments"]), targets["labels"])

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Example]:
        logits = self.labeller(encoded, self._arguments(passages).to(encoded.mask.device))
        return [
            Example(passage.example.text, self.labeller.values[number], passage.example.spans)
            for passage, number in zip(passages, best_known(logits).tolist(), strict=True)
        ]
