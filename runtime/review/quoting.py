"""What must be held out together with a labelled example."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from genc.compiler.example import Example
from genc.runtime.tuning.decisions import lower_words
from genc.runtime.tuning.quotes import quotes

_NEAR_COPY = 0.6
"""The least share of two texts' words that both must have."""


def leaving_with(real: Sequence[Example], generated: Sequence[Example]) -> list[set[int]]:
    """For each real example, places in `[*real, *generated]`: its quotes' and near copies'."""
    found = quotes(real, generated)
    for source, place in near_copies(real, generated):
        found[source].add(place)
    return found


def near_copies(real: Sequence[Example], generated: Sequence[Example]) -> Iterator[tuple[int, int]]:
    """An augmenter can reword just the phrase that would mark a quote."""
    bags, holders = [set(lower_words(example.text)) for example in real], defaultdict(list)
    for place, bag in enumerate(bags):
        for word in bag:
            holders[word].append(place)
    arrays = {word: np.array(places) for word, places in holders.items()}
    sizes = np.array([*map(len, bags)])
    for place, example in enumerate(generated, len(real)):
        bag, shared = set(lower_words(example.text)), np.zeros(len(real))
        for word in bag & arrays.keys():
            shared[arrays[word]] += 1
        overlap = shared / np.maximum(1, sizes + len(bag) - shared)
        for source in np.flatnonzero(overlap >= max(_NEAR_COPY, overlap.max())).tolist():
            yield source, place
