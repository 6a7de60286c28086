"""The heads of `tuples`: a choice among known tuples or, if they seldom recur, writing them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import torch
from attrs import frozen
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.heads.sequence import SequenceHead
from genc.runtime.models.tensors import IMPOSSIBLE, Tensors, Vocabulary, attend, distinct, padded
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.tuples import Fields, Ranked, mentions, tuples_of
from genc.runtime.text.words import Passage, Words

_MAX_KNOWN = 500
_MAX_SUBJECTS = 8
_FIELD_BREAK, _TUPLE_BREAK = "\N{SYMBOL FOR UNIT SEPARATOR}", "\N{SYMBOL FOR RECORD SEPARATOR}"
_THIS_SUBJECT, _OTHER_SUBJECT = 1, 2


def tuples_recur(real: Sequence[Example], generated: Sequence[Example]) -> bool:
    """Whether a new text's tuples will be ones seen before, by the Good-Turing estimate.

    Only tuples that quote the text count as signs of novelty: labels are closed, however rare.
    """
    subjects = _survey_subjects([*real, *generated])
    found = [(e.text, fields) for e in real or generated for fields in tuples_of(e)]
    counts = Counter(fields for _, fields in found)
    novel = sum(
        counts[fields] == 1 and any(mentions(text, f) for f in fields if f not in subjects)
        for text, fields in found
    )
    known = {fields for example in (*real, *generated) for fields in tuples_of(example)}
    return 0 < len(known) <= _MAX_KNOWN and novel <= 0.2 * len(found)


def _survey_subjects(examples: Sequence[Example]) -> list[str]:
    """The first fields, if they are a few names that the texts mention."""
    found = [(example.text, fields) for example in examples for fields in tuples_of(example)]
    subjects = sorted({fields[0] for _, fields in found})
    if len(subjects) > _MAX_SUBJECTS or any(len(fields) < 2 for _, fields in found):
        return []
    mentioned = sum(bool(mentions(text, fields[0])) for text, fields in found)
    return subjects if mentioned >= 0.95 * len(found) else []


@frozen
class _About(Passage):
    subject: Fields = ()


class TupleSetHead(Head):
    """Reads the text once for each subject that it mentions, with that subject marked, so that
    what is learnt about one subject holds for all. Tuples that differ only in their last field
    form a group, of which at most one holds unless the data shows otherwise."""

    members: Tensor
    growing = ("subjects", "groups")

    def __init__(
        self, width: int, plan: ModelPlan, subjects: list[str], groups: list[list[list[str]]]
    ) -> None:
        super().__init__()
        self.subjects = subjects
        self.groups = [[tuple(fields) for fields in group] for group in groups]
        lasts = Vocabulary(distinct(fields[-1] for group in groups for fields in group))
        members = padded([[lasts.number(fields[-1]) for fields in group] for group in groups])
        self.register_buffer("members", members, persistent=False)
        self.attention = nn.Linear(width, len(groups), bias=False)
        self.presence = nn.Parameter(torch.zeros(len(groups), width))
        self.bias = nn.Parameter(torch.full(members.shape, -2.0))
        self.last_field = nn.Linear(width, len(lasts))  # Shared: "awful" is bad in any group.

    @classmethod
    def survey(
        cls, task: Task, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        examples = [*real, *generated]
        subjects = _survey_subjects(examples)
        sets = [tuples_of(example) for example in examples]
        clashes = sum(len(found) - len({fields[:-1] for fields in found}) for found in sets)
        exclusive = clashes <= 0.02 * sum(map(len, sets))
        groups: dict[Fields, list[Fields]] = {}
        for rest in sorted({fields[bool(subjects) :] for found in sets for fields in found}):
            groups.setdefault(rest[:-1] if exclusive else rest, []).append(rest)
        return {"subjects": subjects, "groups": [[*map(list, group)] for group in groups.values()]}

    @classmethod
    def extended(cls, facts: Mapping[str, Any], more: Facts) -> Facts:
        if bool(facts["subjects"]) != bool(more["subjects"]):
            return dict(facts)  # The groups of one survey have a field that the other's lack.
        known = {tuple(fields) for group in facts["groups"] for fields in group}
        groups = ([fields for fields in g if tuple(fields) not in known] for g in more["groups"])
        return super().extended(facts, more | {"groups": [*filter(None, groups)]})

    def read(self, example: Example, words: Words) -> list[Passage]:
        places = {subject: mentions(example.text, subject) for subject in self.subjects}
        named = [(subject, words.covering(*at)) for subject in places for at in places[subject]]
        readings: list[Passage] = []
        for subject in distinct(subject for subject, _ in named) or self.subjects:
            marked = [(at, _THIS_SUBJECT if of == subject else _OTHER_SUBJECT) for of, at in named]
            readings.append(_About(example, words, tuple(marked), (subject,)))
        return readings or [Passage(example, words)]

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        """For each group, which member holds, counted from 1, or 0."""
        chosen = []
        for passage in passages:
            holding, subject = tuples_of(passage.example), _subject(passage)
            found = [[subject + rest in holding for rest in group] for group in self.groups]
            chosen.append([row.index(True) + 1 if any(row) else 0 for row in found])
        return {"chosen": padded(chosen)}

    def _log_probabilities(self, encoded: Encoded) -> Tensor:
        """[passages, groups, 1 + members]. The first column is for none of them."""
        views = attend(self.attention(encoded.states).mT, encoded.states, encoded.mask)
        views = views + encoded.summary[:, None]
        lasts = self.last_field(views).gather(2, self.members.expand(len(views), -1, -1))
        scores = lasts + (views * self.presence).sum(-1, keepdim=True) + self.bias
        scores = scores.masked_fill(self.members == 0, IMPOSSIBLE)
        return nn.functional.pad(scores, (1, 0)).log_softmax(-1)

    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        return self._log_probabilities(encoded).gather(2, targets["chosen"][..., None]).sum((1, 2))

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Prediction]:
        rows = self._log_probabilities(encoded).exp().tolist()
        return [self._ranked(passage, row) for passage, row in zip(passages, rows, strict=True)]

    def _ranked(self, passage: Passage, probabilities: list[list[float]]) -> Ranked:
        holding, weighed, chance = [], [], 1.0
        for group, (of_none, *of_members) in zip(self.groups, probabilities, strict=True):
            tuples = [_subject(passage) + rest for rest in group]
            members = sorted(zip(of_members, tuples, strict=False), reverse=True)
            weighed += members
            if of_none < 0.5:
                holding.append(members[0][1])
            chance *= members[0][0] if of_none < 0.5 else of_none
        ranking = [fields for _, fields in sorted(weighed, reverse=True)]
        return Ranked(passage.example.text, holding, ranking=ranking, confidence=chance)

    def merge(self, parts: Sequence[Prediction]) -> Prediction:
        holding = [fields for part in parts for fields in part.target]
        ranking = [fields for part in parts if isinstance(part, Ranked) for fields in part.ranking]
        chance = prod(part.confidence or 0 for part in parts)
        return Ranked(parts[0].text, holding, ranking=ranking, confidence=chance)


def _subject(passage: Passage) -> Fields:
    return passage.subject if isinstance(passage, _About) else ()


class TupleSequenceHead(SequenceHead):
    @staticmethod
    def to_text(example: Example) -> str:
        """In the order in which the text mentions their fields, which is easiest to learn."""
        places = {fields: [*map(example.text.find, fields)] for fields in tuples_of(example)}
        ordered = sorted(places, key=lambda fields: (places[fields], fields))
        return f" {_TUPLE_BREAK} ".join(f" {_FIELD_BREAK} ".join(fields) for fields in ordered)

    @staticmethod
    def from_text(text: str) -> object:
        parts = (part.split(_FIELD_BREAK) for part in text.split(_TUPLE_BREAK))
        tuples = (tuple(field.strip() for field in part) for part in parts)
        return distinct(fields for fields in tuples if all(fields))
