"""An example of any task, as the decisions that a model must make about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.tuples import Tuples, tuples_of
from genc.runtime.text.words import split

Question = Literal["label", "tag", "tuple", "length", "token"]

Bag = str | tuple[str, ...]
"""The features that one view of a context has: a single one, or any number."""

NOTHING = ""
"""The answer for a word outside every span, and for a text with no label or tuple."""

MOST_WORDS = 64
"""Of a longer text or target, only this many words vote, evenly spaced."""

_NEAR = 6
"""How many words count as close to a place in a text."""

_Words = tuple[str, ...]


class Decision(NamedTuple):
    """Decisions on one question have the same views, none of which may give the answer away."""

    question: Question
    answer: str
    views: tuple[Bag, ...]
    word: int | None = None
    """The position of the word that it is about, if it is not about the whole text."""


class Decisions:
    """Called with an example, gives its decisions. With `most=None`, every word has one."""

    def __init__(self, task: Task, real: Sequence[Example]) -> None:
        self.task = task
        tuples = (tuples_of(example) for example in real if isinstance(task, Tuples))
        self.subjects = {fields[0].lower() for each in tuples for fields in each}

    def __call__(self, example: Example, most: int | None = MOST_WORDS) -> list[Decision]:
        words = lower_words(example.text)
        if isinstance(self.task, Tuples):
            return list(_tuples(example, words, self.subjects))
        if self.task.writes_text:
            return list(_tokens(words, lower_words(example.target), most))
        if not self.task.predicts_spans:
            return self._labels(example, _text_views(words) + _argument_views(example, words))
        labels = self._labels(example, _text_views(words)) if has_label(example) else []
        return [*labels, *_tags(example, words, most)]

    def size(self, example: Example) -> float:
        """What the example costs the proxy in time and memory, counted in decisions."""
        return max(1, len(self(example)), len(split(example.text)) / 12)

    def _labels(self, example: Example, views: tuple[Bag, ...]) -> list[Decision]:
        labels = self.task.target_labels(example) or [NOTHING]
        return [Decision("label", label, views) for label in labels]


@lru_cache(maxsize=8192)
def lower_words(text: str) -> _Words:
    return tuple(map(str.lower, split(text).texts))


def slots_of(example: Example) -> list[str]:
    """The label of each word's outermost span."""
    words = split(example.text)
    slots = [NOTHING] * len(words)
    for span in reversed(example.spans):
        for place in words.covering(span.start, span.end):
            slots[place] = span.label
    return slots


def _tags(example: Example, words: _Words, most: int | None) -> Iterator[Decision]:
    cut, tags = split(example.text), slots_of(example)
    padded = ("", "", *words, "", "")
    for place in _places(len(words), most):
        start = place - place % MOST_WORDS
        passage = words[start : start + MOST_WORDS]
        seen = (*padded[place : place + 5], words[place][-3:], _shape(cut.texts[place]))
        yield Decision("tag", tags[place], (*seen, passage), place)


def _tuples(example: Example, words: _Words, subjects: set[str]) -> Iterator[Decision]:
    """What is said of each word that is a subject in some real example, or else of the text."""
    places = [place for place, word in enumerate(words) if word in subjects][:MOST_WORDS]
    named = {words[place] for place in places}
    said = defaultdict(list)
    for subject, *rest in sorted(tuples_of(example)):
        if subject.lower() in named:
            said[subject.lower()].append(" ".join(rest))
        else:
            said[""].append(" ".join([subject, *rest]))
    before, after = defaultdict[str, _Words](tuple), defaultdict[str, _Words](tuple)
    bounds = [-1, *places, len(words)]
    for last, place, following in zip(bounds, places, bounds[2:], strict=False):
        before[words[place]] += words[max(last + 1, place - _NEAR) : place]
        after[words[place]] += words[place + 1 : following]
    views = _text_views(words)
    for subject in sorted(named | said.keys()) or [""]:
        for answer in said[subject] or [NOTHING]:
            yield Decision("tuple", answer, (*views, before[subject], after[subject]))


def _tokens(words: _Words, target: _Words, most: int | None) -> Iterator[Decision]:
    """The target's length, then each token, seen with the words that it may be lined up with.

    A number that the target copies is known by its order in the text, as its digits say nothing.
    """
    numbers = dict.fromkeys(word for word in words if word[-1].isdigit())
    order = {number: f"number {rank}" for rank, number in enumerate(numbers)}
    tokens = [order.get(token, token) for token in target]
    ending, length = words[-_NEAR:], str(len(tokens))
    yield Decision("length", length, (words, ending, str(len(words))))
    for place in _places(len(tokens), most):
        level = int((place + 0.5) * len(words) / len(tokens))
        lined_up = (level - 1, level, level + 1, place + len(words) - len(tokens))
        seen = [words[at] if 0 <= at < len(words) else "" for at in lined_up]
        before = tokens[place - 1] if place else ""
        yield Decision("token", tokens[place], (*seen, before, str(place), length, words, ending))


def _text_views(words: _Words) -> tuple[Bag, ...]:
    """Words, their stems, pairs of words, and how the text ends, which is where a question is."""
    stems = tuple(word[:4] for word in words)
    return words, stems, tuple(map(" ".join, pairwise(words))), words[-_NEAR:]


def _argument_views(example: Example, words: _Words) -> tuple[Bag, ...]:
    """The marked words, and the words between the first span and the last."""
    if not example.spans:
        return (), ()
    places = [split(example.text).covering(span.start, span.end) for span in example.spans]
    marked = zip(example.spans, places, strict=True)
    arguments = tuple(f"{span.label} {words[place]}" for span, at in marked for place in at)
    return arguments, words[places[0].stop : places[-1].start]


def _places(count: int, most: int | None) -> Sequence[int]:
    if most is None or count <= most:
        return range(count)
    return [turn * count // most for turn in range(most)]


@lru_cache(maxsize=8192)
def _shape(word: str) -> str:
    """`Aa` for "Oslo", `0` for "42"."""
    kinds = (
        "0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))
