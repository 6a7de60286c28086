"""Text cut into words: the units that every encoder describes and every head refers to."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate

import regex
from attrs import frozen

from genc.compiler.example import Example

NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+"

# In scripts written without spaces, each character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_WORD = regex.compile(rf"({NUMBER}|[\w--[{_UNSPACED}]]+|\S)", regex.VERSION1)
_CHARACTER = regex.compile(r"(\S)")
_STOPS = frozenset(".?!。？！")


@frozen
class Words:
    text: str
    texts: tuple[str, ...]
    starts: tuple[int, ...]
    ends: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.texts)

    def covering(self, start: int, end: int) -> range:
        """The positions of the words that a stretch of the text touches."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def gaps(self) -> list[str]:
        """The white space before each word."""
        return [self.text[a:b] for a, b in zip((0, *self.ends), self.starts, strict=False)]

    @property
    def sentences(self) -> list[int]:
        """Each word's sentence, counted from 0. A new line also starts one."""
        opens = [word in _STOPS for word in self.texts[:-1]]
        if "\n" in self.text:
            opens = [stop or "\n" in gap for stop, gap in zip(opens, self.gaps()[1:], strict=True)]
        return list(accumulate(opens, initial=0)) if self.texts else []

    def replacing(self, replacements: Mapping[int, str]) -> "Words":
        """The same number of words, with other texts at some positions."""
        texts = tuple(replacements.get(index, word) for index, word in enumerate(self.texts))
        text, starts, ends = "", [], []
        for gap, word in zip(self.gaps(), texts, strict=True):
            starts.append(len(text) + len(gap))
            text += gap + word
            ends.append(len(text))
        return Words(text, texts, tuple(starts), tuple(ends))


@lru_cache(maxsize=8192)  # Training sees the same few real examples again and again.
def split(text: str, characters: bool = False) -> Words:
    parts = (_CHARACTER if characters else _WORD).split(text)  # Gaps and words, in turn.
    edges = tuple(accumulate(map(len, parts)))
    return Words(text, tuple(parts[1::2]), edges[:-1:2], edges[1::2])


MARKS = 16
"""Marks are numbered from 1, below this."""


@frozen
class Passage:
    """One reading of an example, in which a head may have marked words for the encoder."""

    example: Example
    words: Words
    marked: tuple[tuple[range, int], ...] = ()

    def marks(self) -> list[int]:
        marks = [0] * len(self.words)
        for positions, mark in self.marked:
            marks[positions.start : positions.stop] = [min(mark, MARKS - 1)] * len(positions)
        return marks
