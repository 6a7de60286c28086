"""The head of `seq2seq`. It writes words and, apart from them, the gaps between them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import exp
from unicodedata import normalize

import torch
from torch import Tensor, nn

from genc.compiler.example import Example
from genc.compiler.plans.model import ModelPlan
from genc.runtime.models.encoders.encoder import Encoded
from genc.runtime.models.heads.decoder import END, NOT_COPIED, Decoder, Input, select, shifted
from genc.runtime.models.heads.head import Facts, Head
from genc.runtime.models.numbers import likeliest, survey_answers, with_placeholders
from genc.runtime.models.tensors import (
    Tensors,
    Vocabulary,
    best_known,
    distinct,
    length_mask,
    log_probability,
    padded,
)
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.numerals import numeral
from genc.runtime.text.words import Passage, Words, split

_MAX_TOKENS = 20_000
_EQUATION_BEAM = 8


def target_tokens(words: Words, plan: ModelPlan) -> Sequence[str]:
    return [numeral(word) or word for word in words.texts] if plan.numbers else words.texts


def copyable_tokens(text: str, plan: ModelPlan) -> Sequence[str | None]:
    """What copying each word of a text gives. Of a word problem, only numbers are copied."""
    words = split(text, bool(plan.characters)).texts
    if plan.numbers:
        return [numeral(word) for word in words]
    return words if plan.copy and plan.attention else [None] * len(words)


class SequenceHead(Head):
    growing = ("tokens", "gaps", "longest")

    def __init__(
        self,
        width: int,
        plan: ModelPlan,
        tokens: list[str],
        gaps: list[str],
        longest: int,
        answers: dict[str, int],
    ) -> None:
        super().__init__()
        self.plan = plan
        self.tokens = Vocabulary(["", *tokens])  # The empty token is `END`.
        self.gaps = Vocabulary(gaps)
        self.longest = longest
        self.answers = answers
        self.decoder = Decoder(width, plan, len(self.tokens))
        self.gap_scores = nn.Linear(plan.hidden, len(self.gaps))

    @staticmethod
    def to_text(example: Example) -> str:
        return normalize("NFC", str(example.target)).strip()

    @staticmethod
    def from_text(text: str) -> object:
        return text

    @classmethod
    def survey(
        cls, task: Task, plan: ModelPlan, real: Sequence[Example], generated: Sequence[Example]
    ) -> Facts:
        examples = [*real, *generated]
        targets = [split(cls.to_text(example), bool(plan.characters)) for example in examples]
        # A word that can always be copied gets no entry: what is learnt of it holds for new words.
        written: Counter[str] = Counter()
        for example, target in zip(examples, targets, strict=True):
            copyable = set(copyable_tokens(example.text, plan))
            written.update(token for token in target_tokens(target, plan) if token not in copyable)
        return {
            "tokens": [token for token, _ in written.most_common(_MAX_TOKENS)],
            "gaps": distinct([" ", *(gap for target in targets for gap in target.gaps()[1:])]),
            "longest": max(map(len, targets), default=0),
            "answers": survey_answers(real or generated) if plan.numbers else {},
        }

    def read(self, example: Example, words: Words) -> list[Passage]:
        return [with_placeholders(example, words) if self.plan.numbers else Passage(example, words)]

    def _copies(self, passage: Passage) -> tuple[list[int], dict[str, int]]:
        """The token that copying each word gives, and those tokens by their text."""
        texts, numbers = copyable_tokens(passage.example.text, self.plan), {}
        for position, text in enumerate(texts):
            if text and text not in numbers:
                numbers[text] = self.tokens.number(text) or self.decoder.size + position
        return [numbers[text] if text else NOT_COPIED for text in texts], numbers

    def targets(self, passages: Sequence[Passage]) -> Tensors:
        copies, tokens, gaps = [], [], []
        for passage in passages:
            copied, numbers = self._copies(passage)
            target = split(self.to_text(passage.example), bool(self.plan.characters))
            texts = target_tokens(target, self.plan)
            copies.append(copied)
            tokens.append([*(numbers.get(text) or self.tokens.number(text) for text in texts), END])
            gaps.append([0, *map(self.gaps.number, target.gaps())])
        return {
            "copies": padded(copies, NOT_COPIED),
            "tokens": padded(tokens, END),
            "gaps": padded(gaps),
            "lengths": torch.tensor([len(row) for row in tokens]),
        }

    def forward(self, encoded: Encoded, targets: Tensors) -> Tensor:
        given, tokens = Input(encoded.states, encoded.mask, targets["copies"]), targets["tokens"]
        outputs, _ = self.decoder(given, shifted(tokens), self.decoder.start(encoded))
        of_tokens = self.decoder.log_probabilities(given, outputs).gather(2, tokens[..., None])
        # The gap before a word is chosen once the word has been read. The first word has none.
        of_gaps = log_probability(self.gap_scores(outputs), targets["gaps"])
        live = length_mask(targets["lengths"], tokens.shape[1])
        return (of_tokens.squeeze(2) * live).sum(1) + (of_gaps * live)[:, 2:].sum(1)

    def predict(self, encoded: Encoded, passages: Sequence[Passage]) -> list[Prediction]:
        beam = _EQUATION_BEAM if self.answers else 1
        copies = padded([self._copies(passage)[0] for passage in passages], NOT_COPIED)
        rows = torch.arange(len(passages), device=encoded.mask.device).repeat_interleave(beam)
        given = Input(encoded.states[rows], encoded.mask[rows], copies.to(rows.device)[rows])
        start = select(self.decoder.start(encoded), rows)
        tokens, scores = self.decoder.search(given, start, beam, self._limit(encoded))
        outputs, _ = self.decoder(given, nn.functional.pad(tokens, (1, 0), value=END), start)
        gaps = best_known(self.gap_scores(outputs[:, 1:]))
        drafts = zip(tokens.tolist(), gaps.tolist(), strict=True)
        predictions = []
        for passage, row in zip(passages, scores.tolist(), strict=True):
            text = passage.example.text
            written = [self._spelt(text, *draft) for draft in islice(drafts, beam)]
            best = likeliest(text, written, row, self.answers) if self.answers else written[0]
            chance = exp(row[written.index(best)])
            predictions.append(Prediction(text, self.from_text(best), confidence=chance))
        return predictions

    def _limit(self, encoded: Encoded) -> int:
        copies_words = self.plan.copy and not self.plan.numbers
        return max(2 * self.longest, encoded.mask.shape[1] * copies_words) + 8

    def _spelt(self, text: str, tokens: list[int], gaps: list[int]) -> str:
        size, copyable = self.decoder.size, copyable_tokens(text, self.plan)
        parts = []
        for token, gap in zip(tokens, gaps, strict=True):
            if token == END:
                break
            word = self.tokens[token] if token < size else copyable[token - size]
            parts += [self.gaps[gap], word or ""]
        return "".join(parts[1:])
