"""Phrases of texts, and an index of where each occurs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from genc.runtime.text.words import split
from genc.runtime.tuning.decisions import lower_words

Phrase = tuple[str, ...]

LONGEST = 3
"""The most words by which a phrase is looked up."""


def as_written(text: str, start: int, end: int) -> str:
    """The text from one word up to another."""
    words = split(text)
    return text[words.starts[start] : words.ends[end - 1]]


class Concordance:
    def __init__(self, texts: Sequence[str]) -> None:
        self.words = [*map(lower_words, texts)]
        self._places: dict[Phrase, list[tuple[int, int]]] = defaultdict(list)
        for number, words in enumerate(self.words):
            for start in range(len(words)):
                place = number, start
                for end in range(start + 1, min(start + LONGEST, len(words)) + 1):
                    self._places[words[start:end]].append(place)

    def find(self, phrase: Phrase) -> Iterator[tuple[int, int]]:
        """The number of each text that has it, and the word at which it starts there."""
        for number, start in self._places.get(phrase[:LONGEST], ()):
            if self.words[number][start : start + len(phrase)] == phrase:
                yield number, start
