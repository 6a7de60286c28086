"""An example as a draft sees it: a row of words and holes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import evolve, frozen

from genc.dsl.printing import quote
from genc.dsl.spacing import WORD, gap, join
from genc.runtime.inference.chart import LOOKAHEAD

_SENTENCE_ENDS = frozenset(".!?。！？؟।")
_PAIRED = re.compile(r"""["“”„«»「」『』()\[\]（）]|^['‘](?!s$)|[^s]['’]$""")
_STOPS = re.compile(r"[.,;:!?]+$")


@frozen
class Hole:
    """A stretch of a text that a rule can fill with something else."""

    start: int
    end: int
    source: str
    slot: str | None = None
    """The span's label or the copy's kind, if the target is wrong without it."""


@frozen
class Token:
    text: str
    """A word, or the source of an item."""
    is_word: bool = True
    slots: frozenset[str] = frozenset()

    @property
    def source(self) -> str:
        return quote(self.text) if self.is_word else self.text

    @property
    def is_stop(self) -> bool:
        """Whether it ends a sentence."""
        return self.is_word and self.text.strip() in _SENTENCE_ENDS

    @property
    def is_paired(self) -> bool:
        """Whether it holds a bracket or a quotation mark, which another token may close."""
        return self.is_word and _PAIRED.search(self.text) is not None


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
            tokens.append(_after(between, token) if tokens else token)
        elif between != due:
            left = tokens.pop()
            glued = f"{left.source} & {token.source}"
            tokens.append(Token(glued, False, left.slots | token.slots))
        else:
            tokens.append(token)
        position = end
    return tuple(tokens)


def _after(space: str, token: Token) -> Token:
    """Unusual white space goes wherever the token after it goes."""
    spaced = space + token.text if token.is_word else f"{quote(space)} & {token.text}"
    return evolve(token, text=spaced)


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
            slots = frozenset(() if hole.slot is None else [hole.slot])
            yield hole.start, hole.end, Token(hole.source, False, slots)
        position = hole.end


def items(tokens: Tokens) -> list[str]:
    """Source for tokens, with words that follow each other in one string."""
    written = []
    for is_word, run in groupby(tokens, lambda token: token.is_word):
        texts = [token.text for token in run]
        written += [quote(join(texts))] if is_word else texts
    return written
