"""An encoder that learns its words from the training data, with pretrained vectors if asked."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded, Encoder, Reader, word_inputs
from genc.runtime.models.encoders.word_vectors import WordVectors
from genc.runtime.models.tensors import UNKNOWN, Tensors, Vocabulary, padded, zero_embedding
from genc.runtime.text.words import MARKS, Passage, split

_MAX_FEATURES = 50_000


@lru_cache(maxsize=65_536)
def features_of(word: str) -> tuple[str, ...]:
    """The word, then what still describes it when it is new: its ends and its shape."""
    lower = word.lower()
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else "." for c in word
    )
    shape = re.sub(r"(\D)\1+", r"\1", "".join(kinds))
    return f"word {lower}", f"start {lower[:3]}", f"end {lower[-3:]}", f"shape {shape[:5]}"


def survey_features(examples: Sequence[Example], plan: ModelPlan) -> list[str]:
    texts = (split(example.text, bool(plan.characters)).texts for example in examples)
    counts = Counter(feature for words in texts for word in words for feature in features_of(word))
    return [feature for feature, _ in counts.most_common(_MAX_FEATURES)]


class FromScratch(Encoder):
    def __init__(
        self,
        features: Sequence[str],
        plan: ModelPlan,
        reader: Reader,
        word_vectors: WordVectors | None,
    ) -> None:
        super().__init__()
        self.features = Vocabulary(features)
        self.word_dropout = plan.word_dropout or 0.0
        self.embedding = nn.Embedding(len(self.features), plan.hidden)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.marks = zero_embedding(MARKS, plan.hidden)
        self.dropout = nn.Dropout(plan.dropout or 0.0)
        self.word_vectors = word_vectors
        self.register_load_state_dict_pre_hook(_rename_stored_weights)  # type: ignore[no-untyped-call]
        self.reader = reader
        self.width = reader.width
        self.learning_rate = reader.learning_rate

    def inputs(self, passages: Sequence[Passage]) -> Tensors:
        seen = {"": 0}  # Each distinct word is looked up once. The empty one is padding.
        places = padded([[seen.setdefault(w, len(seen)) for w in p.words.texts] for p in passages])
        table = padded([[*map(self.features.number, features_of(word))] for word in seen])
        features = self._with_dropout(table[places])
        inputs = {"features": features, **word_inputs(passages), **self.reader.inputs(passages)}
        if self.word_vectors:
            inputs |= {"pieces": self.word_vectors.pieces(list(seen)), "words": places}
        return inputs

    def _with_dropout(self, features: Tensor) -> Tensor:
        """Make words look new. Like new words, some of them keep a known start or end."""
        if not (self.training and self.word_dropout):
            return features
        rates = self.word_dropout * torch.tensor([1, 0.75, 0.75, 0])
        return features.masked_fill(torch.rand(*features.shape[:2], 1) < rates, UNKNOWN)

    def forward(self, inputs: Tensors) -> Encoded:
        features = inputs["features"]
        sums = nn.functional.embedding_bag(
            features.flatten(0, 1), self.embedding.weight, mode="sum"
        )
        vectors = sums.view(*features.shape[:2], -1) + self.marks(inputs["marks"])
        if self.word_vectors:
            vectors = vectors + nn.functional.embedding(
                inputs["words"], self.word_vectors(inputs["pieces"])
            )
        encoded: Encoded = self.reader(self.dropout(vectors), inputs)
        return encoded


def _rename_stored_weights(_: nn.Module, weights: Tensors, prefix: str, *__: object) -> None:
    """Format 1 may hold the word vectors under the name `lexicon`."""
    for name in [name for name in weights if name.startswith(f"{prefix}lexicon.")]:
        weights[name.replace("lexicon.", "word_vectors.", 1)] = weights.pop(name)
