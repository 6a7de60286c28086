"""A second opinion on a tagger's spans, from what all the other texts say.

A tagger reads each text alone, so it may call "cloudy" a temperature here and a condition there.
Counts over the whole file show which words fill each slot, and which stand around it. They make a
hidden semi-Markov model, in which a text is a chain of plain words and slots and each slot emits a
value. Every text is parsed again under the counts of all the others.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import exp, inf, log, log1p, prod
from typing import NamedTuple

from attrs import frozen
from msgspec import structs

from genc.compiler.example import Example, Span
from genc.runtime.drafting.examples import flat_spans
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.tasks.task import is_label, label_text
from genc.runtime.text.words import split

_REAL, _GENERATED = 20.0, 0.1
"""How much such an example counts, against 1 for a sure prediction."""

_DOUBT = 6
"""A predicted span counts as its chance to this power, so that only sure ones teach."""

_TRUST = 5.0
"""What a parse gains, in nats, by keeping a span that the tagger is sure of."""

_MARKED = 1.5
"""What it loses for each word that it leaves out of the tagger's spans."""

_DISPUTED = 0.4
"""The chance that a span is right if only one of the two models has it."""

_LONGEST, _BEAM = 10, 10.0
_RARE_SLOT, _END = 0.001, 0.1
"""The chances of a slot and of a text's end, before anything has been counted."""


class _Slot(NamedTuple):
    start: int
    end: int
    label: str


_Unit = str | tuple[str]
"""A plain word, or a slot's label in a tuple. The empty word starts and ends a text."""


@frozen
class _Text:
    label: str
    words: tuple[str, ...]
    slots: Mapping[_Slot, float]
    """With their chances."""


class _Path(NamedTuple):
    """The best parse that reaches a place, and the total of all that do. Scores are logarithms."""

    best: float
    total: float
    slots: tuple[_Slot, ...]

    def then(self, score: float, *slots: _Slot) -> "_Path":
        return _Path(self.best + score, self.total + score, self.slots + slots)

    def merged(self, other: "_Path | None") -> "_Path":
        if other is None:
            return self
        best = self if self.best >= other.best else other
        total = max(self.total, other.total) + log1p(exp(-abs(self.total - other.total)))
        return _Path(best.best, total, best.slots)


def reparsed(
    predictions: Sequence[Prediction], real: Sequence[Example], generated: Sequence[Example]
) -> list[Prediction]:
    """Each with the spans of its best parse. Its confidence is high if both models are sure."""
    texts = [_text(each) for each in predictions]
    model = _Model(Counter(word for text in texts for word in text.words))
    for examples, weight in (real, _REAL), (generated, _GENERATED):
        for text in map(_text, examples):
            model.count(text, weight)
            model.slots[text.label].update(slot.label for slot in text.slots)
    for text in texts:
        model.count(text, 1)
    found = []
    for prediction, text in zip(predictions, texts, strict=True):
        model.count(text, -1)
        path, words = model.parse(text), split(prediction.text)
        model.count(text, 1)
        spans = tuple(Span(words.starts[a], words.ends[b - 1], label) for a, b, label in path.slots)
        chance = exp(path.best - path.total) * _agreement(path.slots, text.slots)
        found.append(
            structs.replace(prediction, spans=spans, confidence=chance, span_confidences=())
        )
    return found


def _agreement(parsed: Sequence[_Slot], tagged: Mapping[_Slot, float]) -> float:
    lost = [a for a in tagged if not any(a.start < b.end and b.start < a.end for b in parsed)]
    return prod(tagged.get(slot, _DISPUTED) for slot in parsed) * _DISPUTED ** len(lost)


def _text(example: Example) -> _Text:
    words, slots = split(example.text), {}
    given = example.span_confidences if isinstance(example, Prediction) else ()
    chances = dict(zip(example.spans, given, strict=False))
    for span in flat_spans(example):
        if places := words.covering(span.start, span.end):
            slots[_Slot(places.start, places.stop, span.label)] = chances.get(span, 1.0)
    has_label = is_label(example.target) and example.target != example.text
    label = label_text(example.target) if has_label else ""
    return _Text(label, tuple(map(str.lower, words.texts)), slots)


class _Counts:
    """Chances of events in contexts, with Witten and Bell's smoothing: a context that has met many
    kinds of event expects new ones. So a slot with few values is closed, and one of names open."""

    def __init__(self) -> None:
        self._counts = defaultdict[tuple[Hashable, Hashable], float](float)
        self._totals = defaultdict[Hashable, float](float)
        self._kinds = defaultdict[Hashable, float](float)

    def add(self, context: Hashable, event: Hashable, weight: float) -> None:
        before = self._counts[context, event]
        self._counts[context, event] += weight
        self._totals[context] += weight
        self._kinds[context] += min(1, before + weight) - min(1, before)

    def chance(self, context: Hashable, event: Hashable, otherwise: float) -> float:
        new = 0.5 + self._kinds.get(context, 0)
        seen = max(0, self._counts.get((context, event), 0))
        return (seen + new * otherwise) / (self._totals.get(context, 0) + new)


class _Model:
    def __init__(self, frequencies: Counter[str]) -> None:
        total = frequencies.total()
        self.shares = {word: count / total for word, count in frequencies.items()} | {"": _END}
        self.slots = defaultdict[str, set[str]](set)
        """Those that labelled or generated examples have, for each label of a text."""
        self.counts = _Counts()

    def count(self, text: _Text, weight: float) -> None:
        add, starting = self.counts.add, {slot.start: slot for slot in text.slots}
        words, place, last_sure = (*text.words, ""), 0, 1.0
        last: _Unit = ""
        while place < len(words):
            unit: _Unit = words[place]
            sure, place = 1.0, place + 1
            if slot := starting.get(place - 1):
                unit, sure, place = (slot.label,), text.slots[slot] ** _DOUBT, slot.end
                value = words[slot.start : slot.end]
                add(("value", slot.label), value, weight * sure)
                add(("length", slot.label), len(value), weight * sure)
                for at, word in enumerate(value):
                    add(("word", slot.label), word, weight * sure)
                    add(("placed", slot.label, not at, at == len(value) - 1), word, weight * sure)
            add(("unit", text.label), unit, weight * sure)
            add(("after", text.label, last), unit, weight * sure * last_sure)
            last, last_sure = unit, sure

    def parse(self, text: _Text) -> _Path:
        labels = sorted(self.slots[text.label] | {slot.label for slot in text.slots})
        marked = {place for slot in text.slots for place in range(slot.start, slot.end)}
        chart: list[dict[_Unit, _Path]] = [{} for _ in range(len(text.words) + 2)]
        chart[0][""] = _Path(0, 0, ())
        for place, word in enumerate((*text.words, "")):
            least = max(path.best for path in chart[place].values()) - _BEAM
            paths = {unit: path for unit, path in chart[place].items() if path.best > least}
            plain = self._step(text, paths, word, self.shares[word])
            chart[place + 1][word] = plain.then(-_MARKED * (place in marked))
            for label in labels if word else ():
                opened = self._step(text, paths, (label,), _RARE_SLOT)
                for slot, score in self._values(text, place, label):
                    path = opened.then(score + _TRUST * text.slots.get(slot, 0), slot)
                    chart[slot.end][label,] = path.merged(chart[slot.end].get((label,)))
        return chart[-1][""]

    def _step(self, text: _Text, paths: Mapping[_Unit, _Path], unit: _Unit, prior: float) -> _Path:
        chance, found = self.counts.chance, _Path(-inf, -inf, ())
        anywhere = chance(("unit", text.label), unit, prior)
        for last, path in paths.items():
            found = path.then(log(chance(("after", text.label, last), unit, anywhere))).merged(
                found
            )
        return found

    def _values(self, text: _Text, start: int, label: str) -> Iterator[tuple[_Slot, float]]:
        """A value is one that was seen whole, or else a row of words."""
        chance, before = self.counts.chance, 1.0
        ends = [start + _LONGEST, *(slot.end for slot in text.slots if slot.start == start)]
        for end in range(start + 1, min(len(text.words), max(ends)) + 1):
            value, is_first = text.words[start:end], end == start + 1
            anywhere = chance(("word", label), value[-1], self.shares[value[-1]])
            last = chance(("placed", label, is_first, True), value[-1], anywhere)
            spelt = chance(("length", label), len(value), 0.5 ** len(value)) * before * last
            if whole := chance(("value", label), value, spelt):  # A very long one underflows.
                yield _Slot(start, end, label), log(whole)
            before *= chance(("placed", label, is_first, False), value[-1], anywhere)
