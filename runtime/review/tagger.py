"""Spans by kernel ridge regression on frozen word states, with a search for valid tags."""

from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import accumulate, groupby
from zlib import crc32

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

from genc.compiler.example import Example
from genc.runtime.decoding.spans import OUTSIDE, begin_tag, decode_spans
from genc.runtime.models.frozen import FrozenEncoder
from genc.runtime.models.heads.chain import Chain
from genc.runtime.models.kernel import RIDGE, similarity
from genc.runtime.review.ridge import Ridge
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.words import split
from genc.runtime.tuning.predictor import HeldOut

_LANDMARKS = 1_200

# Weights in the similarity of two words, against 1 for their own states.
_NEIGHBOURS, _SENTENCE, _SHAPE = 0.4, 0.2, 0.3
_SPELLINGS = (0.15, 0.4, 0.4, 0.2, 0.05)
"""Of the words from two before to two after."""

_SHARED = 0.7
"""The part of its text's mean state that a word's state is taken without."""

_SLOT_ODDS, _PLACE_ODDS = 8.0, 2.0
"""They turn scores, near 0 or 1, into logits."""


class Tagger:
    """Regresses each word's slot, and its place: outside a span, first in one, or further in."""

    def __init__(
        self, examples: Sequence[Example], weights: Sequence[float], encoder: FrozenEncoder
    ) -> None:
        self._examples, self._encoder = examples, encoder
        self._slots = sorted({span.label for example in examples for span in example.spans})
        self._moves = Chain(len(self._slots)).moves().detach().numpy()
        every = torch.arange(begin_tag(len(self._slots)))
        slots, places = one_hot((every + 1) // 2), one_hot((2 - every % 2) * (every != OUTSIDE), 3)
        self._logits = torch.cat([_SLOT_ODDS * slots, _PLACE_ODDS * places], 1).T

        texts, tags = [e.text for e in examples], [*map(self._tags, examples)]
        self._starts = list(accumulate(map(len, tags), initial=0))
        self._gold = torch.tensor([tag for each in tags for tag in each])
        self._centre = torch.cat(encoder.words(texts)[:50]).mean(0)
        inputs, wanted = self._inputs(texts), torch.cat([slots, places], 1)[self._gold].float()
        mass = torch.tensor(weights).repeat_interleave(torch.tensor([*map(len, tags)]))
        # Drawn by lot from the text alone, so that an edit leaves most landmarks as they were.
        lots = [_hash(f"{place} {text}") for text in texts for place in range(len(split(text)))]
        landmarks = inputs[torch.tensor(lots).argsort(stable=True)[:_LANDMARKS]]
        self._ridge = Ridge(similarity, inputs, wanted, RIDGE / mass, landmarks)

    def held_out(self, own: int, others: Set[int]) -> HeldOut:
        rows = [torch.arange(*self._starts[each : each + 2]) for each in (own, *others - {own})]
        logs = self._logs(self._ridge.scores_without(torch.cat(rows))[: len(rows[0])])
        loss = -logs.gather(1, self._gold[rows[0], None]).sum().item()
        return HeldOut(self._decoded(self._examples[own].text, logs), loss)

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        logs = self._logs(self._ridge.scores(self._inputs(texts)))
        parts = torch.split(logs, [len(split(text)) for text in texts])
        return [*map(self._decoded, texts, parts)]

    def _tags(self, example: Example) -> list[int]:
        words = split(example.text)
        tags = [OUTSIDE] * len(words)
        for span in reversed(example.spans):
            for order, place in enumerate(words.covering(span.start, span.end)):
                tags[place] = begin_tag(self._slots.index(span.label)) + bool(order)
        return tags

    def _logs(self, scores: Tensor) -> Tensor:
        return (scores @ self._logits).log_softmax(1)

    def _inputs(self, texts: Sequence[str]) -> Tensor:
        pairs = zip(texts, self._encoder.words(texts), strict=True)
        rows = [_features(split(text).texts, states - self._centre) for text, states in pairs]
        return torch.cat(rows)

    def _decoded(self, text: str, logs: Tensor) -> Prediction:
        tagging = decode_spans(logs.numpy(), self._moves, split(text), self._slots)
        return tagging.prediction(text, None)


def _features(words: Sequence[str], states: Tensor) -> Tensor:
    """A unit vector for each word."""
    count, mean = len(words), states.mean(0)
    own = normalize(states - _SHARED * mean)
    beside = pad(own, (0, 0, 1, 1))
    spellings = torch.stack([_code(word.lower()) for word in ("", "", *words, "", "")])
    shapes = torch.stack([_code(_shape(word)) for word in (*words, "")])[:count]
    parts = [
        (1, own),
        (_NEIGHBOURS, beside[:-2]),
        (_NEIGHBOURS, beside[2:]),
        (_SENTENCE, normalize(mean, dim=0).expand_as(own)),
        (_SHAPE, shapes),
        *((weight, spellings[skip : skip + count]) for skip, weight in enumerate(_SPELLINGS)),
    ]
    return normalize(torch.cat([weight**0.5 * part for weight, part in parts], 1))


@lru_cache(maxsize=50_000)
def _code(word: str) -> Tensor:
    """Those of two words are nearly orthogonal."""
    return normalize(torch.randn(64, generator=torch.Generator().manual_seed(_hash(word))), dim=0)


def _shape(word: str) -> str:
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))


def _hash(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))
