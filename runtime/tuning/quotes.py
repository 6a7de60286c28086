"""Which generated examples quote which real ones.

A grammar is often written from the real examples: their sentences become its templates, and their
values fill its lists. An example is held out only if whatever quotes it is held out too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from genc.compiler.example import Example
from genc.runtime.tuning.decisions import lower_words, slots_of

Phrase = tuple[str, ...]

LONGEST = 3
"""A longer quote holds a phrase of this many words."""

BEYOND_CHANCE = 10
"""A phrase is quoted if it is generated this many times as often as its parts would explain."""


def quotes(real: Sequence[Example], generated: Sequence[Example]) -> list[set[int]]:
    """For each real example, the places in `[*real, *generated]` of its copies and its quotes.

    What is quoted may be its words, the slot that it gives to a word, or its template.
    """
    found = [set(places) for places in _sharing([*map(_words, real)], map(_words, generated))]
    for view in (_tagged, _template) if any(example.spans for example in real) else ():
        sharing = _sharing([*map(view, real)], map(view, generated))
        for places, more in zip(found, sharing, strict=True):
            places.update(place for place in more if place >= len(real))
    return found


def _words(example: Example) -> Phrase:
    return lower_words(example.text)


def _tagged(example: Example) -> Phrase:
    return tuple(map(" ".join, zip(_words(example), slots_of(example), strict=True)))


def _template(example: Example) -> Phrase:
    pairs = zip(_words(example), slots_of(example), strict=True)
    return tuple(part for part, _ in groupby(slot + " " if slot else word for word, slot in pairs))


def _sharing(texts: Sequence[Phrase], generated: Iterable[Phrase]) -> list[set[int]]:
    """A quote has a word or a phrase that no other real text has. A phrase that the grammar puts
    together by chance, from parts that it uses freely, is no quote."""
    copies = defaultdict(set)
    for place, words in enumerate(texts):
        copies[words].add(place)
    sources: dict[Phrase, int | None] = {}  # The one distinct text that has a phrase, if only one.
    for number, words in enumerate(copies):
        for phrase in _phrases(words):
            if sources.setdefault(phrase, number) != number:
                sources[phrase] = None

    counts, users = Counter[Phrase](), defaultdict(set)
    for place, words in enumerate(generated, len(texts)):
        counts[()] += len(words)
        for phrase in filter(sources.__contains__, _phrases(words)):
            counts[phrase] += 1
            if (source := sources[phrase]) is not None:
                users[source, phrase].add(place)

    found = [set(places) for places in copies.values()]
    for (source, phrase), places in users.items():
        if len(phrase) == 1 or counts[phrase] >= BEYOND_CHANCE * _by_chance(phrase, counts):
            found[source] |= places
    of_text = dict(zip(copies, found, strict=True))
    return [of_text[words] for words in texts]


def _phrases(words: Phrase) -> Iterator[Phrase]:
    for length in range(1, LONGEST + 1):
        yield from zip(*(words[skip:] for skip in range(length)), strict=False)


def _by_chance(phrase: Phrase, counts: Counter[Phrase]) -> float:
    """Its expected count if its first word said nothing about its last."""
    return counts[phrase[:-1]] * counts[phrase[1:]] / counts[phrase[1:-1]]
