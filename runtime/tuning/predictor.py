"""The proxy as a model: its predictions for held-out real examples, and for other texts."""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import groupby
from math import log, prod

import torch
from attrs import frozen
from torch import Tensor

from genc.compiler.example import Example, Span
from genc.compiler.plans.task import TaskPlan
from genc.runtime.tasks import get_task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import split
from genc.runtime.tuning.ballots import NOISE, chance
from genc.runtime.tuning.decisions import NOTHING, Decision, Decisions, Question
from genc.runtime.tuning.proxy import Proxy
from genc.runtime.tuning.views import Vectors

Chances = dict[Question, list[tuple[Decision, Tensor]]]
"""An example's decisions, each with the chance of every answer to its question."""


@frozen
class HeldOut:
    """What the proxy makes of a real example when neither it nor what quotes it may vote."""

    prediction: Prediction
    loss: float
    """Minus the log-probability of its answers, summed over its decisions."""


class Predictor:
    """Predicts labels and spans. For `seq2seq` and `tuples` it has losses, and no target.

    `share` is the weight of the real examples, all together, against the generated ones.
    """

    def __init__(
        self,
        plan: TaskPlan,
        real: Sequence[Example],
        generated: Sequence[Example] = (),
        *,
        share: float = 0.25,
        vectors: Vectors | None = None,
    ) -> None:
        self.task, self.real = get_task(plan, real), real
        parts = [(real, max(share, 1e-6)), (generated, 1 - share)]
        self.weights = torch.tensor([part / len(side) for side, part in parts for _ in side])
        self.decisions = Decisions(self.task, real)
        self.proxy = Proxy(self.decisions, real, generated, vectors)
        self.proxy.fit(self.weights)

    def held_out(self) -> list[HeldOut]:
        """One for each real example."""
        found = zip(self.real, self._chances(self.real, self.proxy.left_out), strict=True)
        return [HeldOut(self._prediction(e, chances), self._loss(chances)) for e, chances in found]

    def predict(self, inputs: Sequence[str | Example]) -> list[Prediction]:
        """Give an `Example` where spans are part of the input, as a relation's arguments are."""
        # Any real target gives a text its decisions, whose answers are not looked at.
        labelled = (example for example in self.real if self.task.target_labels(example))
        target = next(labelled, self.real[0]).target
        given = (Example(each) if isinstance(each, str) else each for each in inputs)
        examples = [Example(each.text, target, each.spans) for each in given]
        found = zip(examples, self._chances(examples, [set()] * len(examples)), strict=True)
        return [self._prediction(example, chances) for example, chances in found]

    def _chances(self, examples: Sequence[Example], left_out: Sequence[Set[int]]) -> list[Chances]:
        asked = defaultdict(list)
        for owner, example in enumerate(examples):
            for decision in self.decisions(example, most=None):
                asked[decision.question].append((owner, decision))
        found: list[Chances] = [defaultdict(list) for _ in examples]
        for question, neighbours in self.proxy.questions.items():
            owned = asked[question]
            stated = [(examples[owner].text, decision) for owner, decision in owned]
            for block, votes in neighbours.votes(stated, [left_out[owner] for owner, _ in owned]):
                votes *= self.weights[neighbours.owners, None]
                tally = votes.new_zeros(len(neighbours.names), votes.shape[1])
                tally = tally.index_add(0, neighbours.answers, votes).T
                chances = chance(tally, tally.sum(1, keepdim=True), neighbours.base)
                for (owner, decision), row in zip(owned[block], chances, strict=True):
                    found[owner][question].append((decision, row))
        return found

    def _loss(self, chances: Chances) -> float:
        total = 0.0
        for question, rows in chances.items():
            names = self.proxy.questions[question].names
            for decision, row in rows:
                known = decision.answer in names
                total -= log(row[names.index(decision.answer)] if known else NOISE / len(names))
        return total

    def _prediction(self, example: Example, chances: Chances) -> Prediction:
        target, sure = self._target(chances["label"][0][1]) if "label" in chances else (None, None)
        if "tag" not in chances:
            spans = () if self.task.predicts_spans else example.spans
            return Prediction(example.text, target, spans, confidence=sure)
        names, words = self.proxy.questions["tag"].names, split(example.text)
        best = [(names[int(row.argmax())], float(row.max())) for _, row in chances["tag"]]
        found = {}
        for label, run in groupby(range(len(best)), lambda place: best[place][0]):
            places = list(run)
            if label != NOTHING:
                span = Span(words.starts[places[0]], words.ends[places[-1]], label)
                found[span] = prod(best[place][1] for place in places)
        return Prediction(
            example.text,
            target,
            tuple(found),
            confidence=prod(chance for _, chance in best) * (sure or 1),
            span_confidences=tuple(found.values()),
        )

    def _target(self, row: Tensor) -> tuple[object, float]:
        """Several labels share one text's votes, so those near the likeliest one are all kept."""
        names, top = self.proxy.questions["label"].names, float(row.max())
        if not self.task.multilabel:
            return names[int(row.argmax())], top
        kept = (row >= top / 2).nonzero()[:, 0].tolist()
        labels = sorted(names[each] for each in kept if names[each] != NOTHING)
        return labels, float(row[kept].sum())
