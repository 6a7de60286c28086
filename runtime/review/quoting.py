"""What must be held out together with a labelled example."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from genc.compiler.example import Example
from genc.runtime.review.records import NOTHING
from genc.runtime.review.wording import slots_of, words_of
from genc.runtime.tuning.quotes import quotes

_NEAR_COPY = 0.6
"""The least share of two texts' words that both must have."""


def leaving_with(real: Sequence[Example], generated: Sequence[Example]) -> list[set[int]]:
    """For each real example, places in `[*real, *generated]`: its copies' and its quotes'.

    What is quoted may be its words, the slot that it gives to a word, or its template.
    """
    found = [set[int]() for _ in real]
    has_spans = any(example.spans for example in real)
    for view in (_text, _tagged, _template) if has_spans else (_text,):
        quoting = quotes([*map(view, real)], [*map(view, generated)])
        for places, more in zip(found, quoting, strict=True):
            places.update(place for place in more if view is _text or place >= len(real))
    for source, place in _near_copies(real, generated):
        found[source].add(place)
    return found


def _text(example: Example) -> str:
    return example.text


def _tagged(example: Example) -> str:
    pairs = zip(words_of(example.text), slots_of(example), strict=True)
    return " ".join(word if slot == NOTHING else _as_word(f"{word} {slot}") for word, slot in pairs)


def _template(example: Example) -> str:
    pairs = zip(words_of(example.text), slots_of(example), strict=True)
    parts = (word if slot == NOTHING else _as_word(slot) for word, slot in pairs)
    return " ".join(part for part, _ in groupby(parts))


def _as_word(text: str) -> str:
    return "_" + text.encode(errors="surrogatepass").hex()


def _near_copies(
    real: Sequence[Example], generated: Sequence[Example]
) -> Iterator[tuple[int, int]]:
    """An augmenter can reword just the phrase that would mark a quote."""
    bags, holders = [set(words_of(example.text)) for example in real], defaultdict(list)
    for place, bag in enumerate(bags):
        for word in bag:
            holders[word].append(place)
    arrays = {word: np.array(places) for word, places in holders.items()}
    sizes = np.array([*map(len, bags)])
    for place, example in enumerate(generated, len(real)):
        bag, shared = set(words_of(example.text)), np.zeros(len(real))
        for word in bag & arrays.keys():
            shared[arrays[word]] += 1
        overlap = shared / np.maximum(1, sizes + len(bag) - shared)
        for source in np.flatnonzero(overlap >= max(_NEAR_COPY, overlap.max())).tolist():
            yield source, place
