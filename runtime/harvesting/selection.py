"""Which unlabelled texts a model reads, and which of its predictions are kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from heapq import nlargest
from random import Random
from unicodedata import normalize

from genc.compiler.example import Example
from genc.runtime.drafting.examples import is_short
from genc.runtime.tasks import Task
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.text.forms import comparison_key

_CHARACTERS_PER_TEXT = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
"""Half of a character, which no spec can hold."""


def to_read(texts: Sequence[str], labelled: Iterable[Example], most: int, seed: str) -> list[str]:
    """A sample of the distinct texts that are short enough for a rule and have no label yet."""
    seen = {comparison_key(example.text) for example in labelled}
    chosen, room = list[str](), most * _CHARACTERS_PER_TEXT
    for text in Random(seed).sample(texts, len(texts)):
        if len(chosen) == most or room <= 0:
            break
        fits = is_short(text) and not _SURROGATE.search(text)
        if fits and (key := comparison_key(text)) not in seen:
            seen.add(key)
            chosen.append(normalize("NFC", text))
            room -= len(text)
    return chosen


def surest(predictions: Sequence[Prediction], task: Task, share: float) -> list[Prediction]:
    """The same share of each kind of answer. A model is surest of texts with no span and of easy
    labels, and a harvest of those alone would teach it to give no other answer."""
    counts = Counter(label for each in predictions for label in task.labels(each))
    kinds = defaultdict[Hashable, list[Prediction]](list)
    for each in predictions:
        labels = [*task.labels(each)]
        rarest = min(labels, key=lambda label: (counts[label], label), default=None)
        kinds[rarest, len(labels)].append(each)
    return [
        each
        for alike in kinds.values()
        for each in nlargest(int(share * len(alike) + 0.5), alike, lambda p: p.confidence or 0)
    ]
