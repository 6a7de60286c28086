"""An example as a draft sees it: a row of words and holes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import frozen

from genc.dsl.printing import quote
from genc.dsl.spacing import WORD, gap, join
from genc.runtime.inference.chart import LOOKAHEAD

_STOPS = re.compile(r"[.,;:!?]+$")


@frozen
class Hole:
    """A stretch of a text that a rule can fill with something else."""

    start: int
    end: int
    source: str
    is_needed: bool = False
    """Whether the target is wrong without it."""


@frozen
class Token:
    text: str
    """A word, or the source of an item."""
    is_word: bool = True
    is_needed: bool = False

    @property
    def source(self) -> str:
        return quote(self.text) if self.is_word else self.text


Tokens = tuple[Token, ...]


@frozen
class Sentence:
    tokens: Tokens
    ending: str
    """The source after its items: its target. Only sentences that end alike can merge."""


def tokenise(text: str, holes: Sequence[Hole]) -> Tokens:
    """Tokens that the spacing rules join to exactly this text."""
    tokens: list[Token] = []
    position = 0
    for start, end, token in _stretches(text, holes):
        between = text[position:start]
        due = gap(text[max(position - 1, 0) : position], text[start : start + LOOKAHEAD])
        if between and between != due:
            tokens += [Token(between), token] if tokens else [token]
        elif between != due:
            left = tokens.pop()
            glued = f"{left.source} & {token.source}"
            tokens.append(Token(glued, False, left.is_needed or token.is_needed))
        else:
            tokens.append(token)
        position = end
    return tuple(tokens)


def _stretches(text: str, holes: Sequence[Hole]) -> Iterator[tuple[int, int, Token]]:
    position = 0
    for hole in [*sorted(holes, key=lambda hole: hole.start), Hole(len(text), len(text), "")]:
        for word in WORD.finditer(text, position, hole.start):
            stops = _STOPS.search(word[0], 1)
            cut = word.start() + stops.start() if stops else word.end()
            for start, end in (word.start(), cut), (cut, word.end()):
                if start < end:
                    yield start, end, Token(text[start:end])
        if hole.source:
            yield hole.start, hole.end, Token(hole.source, False, hole.is_needed)
        position = hole.end


def items(tokens: Tokens) -> list[str]:
    """Source for tokens, with words that follow each other in one string."""
    written = []
    for is_word, run in groupby(tokens, lambda token: token.is_word):
        texts = [token.text for token in run]
        written += [quote(join(texts))] if is_word else texts
    return written
