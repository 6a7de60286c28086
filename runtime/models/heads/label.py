"""The head of `classify`."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, pad

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.decoding.arguments import Arguments
from genc.runtime.decoding.labels import decode_labels, labelled
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.tensors import (
    Tensors,
    Vocabulary,
    attend,
    log_probability,
    masked_mean,
)
from genc.runtime.tasks import Task
from genc.runtime.tasks.labels import labels_in
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import Passage, Words

_MAX_ARGUMENTS = 4


def survey_labels(examples: Iterable[Example]) -> list[object]:
    """Each label, in the form in which it first occurs."""
    labels: dict[str, object] = {}
    for example in examples:
        target = example.target
        for label in target if isinstance(target, list | tuple) else [target]:
            labels.setdefault(label_text(label), label)
    return list(labels.values())


class LabelSet:
    """A text's labels as numbers. Logits have a first column for none of the known labels."""

    def __init__(self, values: Sequence[object], multilabel: bool) -> None:
        self.values = values
        self.multilabel = multilabel
        self._numbers = Vocabulary(map(label_text, values))

    def indicators(self, examples: Sequence[Example]) -> Tensor:
        """[examples, labels], true where the example has the label."""
        table = np.zeros((len(examples), len(self._numbers)), dtype=bool)
        for row, example in zip(table, examples, strict=True):
            row[[*map(self._numbers.number, labels_in(example.target))]] = True
        return torch.from_numpy(table[:, 1:])

    def targets(self, examples: Sequence[Example]) -> Tensor:
        """The indicators if a text may have several labels; otherwise its label's number."""
        indicators = self.indicators(examples)
        return indicators if self.multilabel else pad(indicators, (1, 0)).byte().argmax(1)

    def log_probability(self, logits: Tensor, targets: Tensor) -> Tensor:
        if not self.multilabel:
            return log_probability(logits, targets)
        log_odds = logits[:, 1:] - logits[:, :1]
        return logsigmoid(torch.where(targets, log_odds, -log_odds)).sum(1)

    def decode(self, logits: Tensor) -> list[tuple[object, float]]:
        return decode_labels(logits.cpu().numpy(), self.values, self.multilabel)


class Labeller(nn.Module):
    """Logits of the labels, from the summary, an attended state and each argument's state."""

    def __init__(self, width: int, plan: ModelPlan, labels: LabelSet, arguments: int) -> None:
        super().__init__()
        self.labels = labels
        # A memory's summary is its answer: a look at the words beside it only invites overfitting.
        attends = plan.attention and plan.kind != "memory"
        self.attention = nn.Linear(width, 1, bias=False) if attends else None
        self.output = nn.Linear(width * (1 + attends + arguments), 1 + len(labels.values))

    def forward(self, encoded: Encoded, arguments: Tensor | None = None) -> Tensor:
        views = [encoded.summary[:, None]]
        if self.attention:
            scores = self.attention(encoded.states).transpose(1, 2)  # ONNX export lacks `mT`.
            views.append(attend(scores, encoded.states, encoded.mask))
        if arguments is not None:
            views.append(masked_mean(encoded.states, arguments))
        logits: Tensor = self.output(torch.cat(views, 1).flatten(1))
        return logits


class LabelHead(Head):
    growing = ("labels", "roles")

    def __init__(
        self,
        width: int,
        plan: ModelPlan,
        labels: list[object],
        roles: list[str],
        arguments: int,
        always_marked: bool,
        multilabel: bool = False,
    ) -> None:
        super().__init__()
        self.arguments = Arguments(roles, arguments, always_marked)
        self.labeller = Labeller(width, plan, LabelSet(labels, multilabel), arguments)

    @classmethod
    def survey(
        cls, task: Task, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        # Spans that only the grammar makes will be missing when the model is used.
        marked = [example.spans for example in real or generated]
        return {
            "labels": survey_labels([*real, *generated]),
            "roles": sorted({span.label for spans in marked for span in spans}),
            "arguments": min(max(map(len, marked), default=0), _MAX_ARGUMENTS),
            "always_marked": bool(marked) and all(marked),
            "multilabel": task.multilabel,
        }

    def lacks(self, example: Example) -> str | None:
        return self.arguments.lacks(example)

    def read(self, example: Example, words: Words) -> list[Passage]:
        return [self.arguments.marked(example, words)]

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        labels = self.labeller.labels.targets([passage.example for passage in passages])
        return {"labels": labels, "arguments": self._arguments(passages)}

    def _arguments(self, passages: Sequence[Passage]) -> Tensor:
        return torch.from_numpy(self.arguments.masks(passages))

    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        logits = self.labeller(encoded, targets["arguments"])
        return self.labeller.labels.log_probability(logits, targets["labels"])

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Prediction]:
        logits = self.labeller(encoded, self._arguments(passages).to(encoded.mask.device))
        decoded = self.labeller.labels.decode(logits)
        return labelled([passage.example for passage in passages], decoded)
