"""Ways to compare the contexts of two decisions. Each gives a cosine."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, count
from typing import Protocol

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from genc.runtime.text.words import split
from genc.runtime.tuning.decisions import Bag, Decision
from genc.runtime.tuning.traces import indices, numbered

Stated = tuple[str, Decision]
"""A decision with the text that it is about."""


class Vectors(Protocol):
    """A frozen encoder."""

    def sentences(self, texts: Sequence[str]) -> Tensor: ...

    def words(self, texts: Sequence[str]) -> list[Tensor]: ...


class View(Protocol):
    rows: Tensor
    """For each known decision, its row of `cosines`. Decisions with one context share a row."""

    def cosines(self, asked: Sequence[Stated]) -> Tensor:
        """A column for each decision asked about."""


class FeatureView:
    """Bags of features, each weighted by how much it says about the answer."""

    def __init__(self, place: int, known: Sequence[Stated], answers: Tensor) -> None:
        self.place = place
        self.rows, bags = numbered(decision.views[place] for _, decision in known)
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        features = [[self.numbers[feature] for feature in _features(bag)] for bag in bags]
        self.features = indices([number for bag in features for number in bag])
        self.sizes = indices([len(bag) for bag in features])
        self.starts = self.sizes.cumsum(0) - self.sizes
        self.weights = self._information(answers)
        weights, row_of = self.weights[self.features], torch.repeat_interleave(self.sizes)
        lengths = torch.zeros(len(bags)).index_add(0, row_of, weights.square()).sqrt()
        self.values = weights / lengths[row_of]

    def cosines(self, asked: Sequence[Stated]) -> Tensor:
        pairs = [
            (self.numbers[feature], column)
            for column, (_, decision) in enumerate(asked)
            for feature in _features(decision.views[self.place])
            if feature in self.numbers
        ]
        if not pairs:
            return torch.zeros(len(self.sizes), len(asked))
        numbers, columns = indices(pairs).T
        weights = self.weights[numbers]
        lengths = torch.zeros(len(asked)).index_add(0, columns, weights.square()).sqrt()
        used, numbers = numbers.unique(return_inverse=True)
        table = torch.zeros(len(used) + 1, len(asked))  # Its last row is for all other features.
        table[numbers, columns] = weights / lengths[columns]
        row_of = torch.full((len(self.numbers),), len(used))
        row_of[used] = torch.arange(len(used))
        return embedding_bag(
            row_of[self.features], table, self.starts, mode="sum", per_sample_weights=self.values
        )

    def _information(self, answers: Tensor) -> Tensor:
        """How far each feature's answers are from all answers, as a shrunken KL divergence."""
        if len(self.features) == len(self.sizes) and self.sizes.all():
            return torch.ones(len(self.numbers))  # A cosine of single features ignores weights.
        kinds = int(answers.max()) + 1
        seen = torch.unique(self.rows * kinds + answers)
        rows, answers = seen // kinds, seen % kinds
        sizes = self.sizes[rows]
        use = torch.repeat_interleave(sizes)
        places = torch.arange(len(use)) + (self.starts[rows] - sizes.cumsum(0) + sizes)[use]
        keys = self.features[places] * kinds + answers[use]
        pairs, counts = torch.unique(keys, return_counts=True)
        features, base = pairs // kinds, answers.bincount() / len(answers)
        totals = torch.zeros(len(self.numbers)).index_add(0, features, counts.float())
        terms = counts * (counts / totals[features] / base[pairs % kinds]).log()
        information = torch.zeros_like(totals).index_add(0, features, terms) / (totals + 2)
        return information.clamp(min=1e-4).sqrt()


class VectorView:
    """A pretrained encoder's vector for the text, or for the word that a decision is about."""

    def __init__(self, vectors: Vectors, known: Sequence[Stated]) -> None:
        self.vectors = vectors
        self.rows = torch.arange(len(known))
        found = self._vectors(known)
        self.mean = found.mean(0)
        self.known = normalize(found - self.mean)

    def cosines(self, asked: Sequence[Stated]) -> Tensor:
        return self.known @ normalize(self._vectors(asked) - self.mean).T

    def _vectors(self, stated: Sequence[Stated]) -> Tensor:
        texts = list(dict.fromkeys(text for text, _ in stated))
        if stated[0][1].word is None:
            table, starts = self.vectors.sentences(texts), list(range(len(texts)))
        else:
            table = torch.cat(self.vectors.words(texts))
            starts = list(accumulate((len(split(text)) for text in texts), initial=0))
        start_of = dict(zip(texts, starts, strict=False))
        rows = [start_of[text] + (decision.word or 0) for text, decision in stated]
        return table.cpu()[indices(rows)].float()


def _features(bag: Bag) -> Sequence[str]:
    return (bag,) if isinstance(bag, str) else tuple(dict.fromkeys(bag))
