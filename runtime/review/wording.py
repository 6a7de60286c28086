"""An example as its words, each with its slot."""

from collections.abc import Iterator

from genc.compiler.example import Example
from genc.runtime.text.words import split

Phrase = tuple[str, ...]

OUTSIDE = ""


def words_of(text: str) -> Phrase:
    return tuple(map(str.lower, split(text).texts))


def slots_of(example: Example) -> list[str]:
    """The label of each word's outermost span."""
    words = split(example.text)
    slots = [OUTSIDE] * len(words)
    for span in reversed(example.spans):
        for place in words.covering(span.start, span.end):
            slots[place] = span.label
    return slots


def stretches(count: int, longest: int) -> Iterator[slice]:
    """Every run of up to `longest` among `count` words, the longer first."""
    for length in range(min(count, longest), 0, -1):
        yield from (slice(start, start + length) for start in range(count - length + 1))
