"""An example of any task, as the decisions that a model must make about it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from genc.compiler.example import Example
from genc.runtime.tasks import Task
from genc.runtime.tasks.classify import Classify
from genc.runtime.tasks.seq2seq import Seq2Seq
from genc.runtime.tasks.tag import Tag, has_label
from genc.runtime.tasks.tuples import Tuples, mentions, tuples_of
from genc.runtime.text.words import split

Question = Literal["label", "tag", "tuple", "length", "token"]

Bag = str | tuple[str, ...]
"""The features that one view of a context has: a single one, or any number."""

NOTHING = ""
"""The answer for a word outside every span, and for a text with no label or tuple."""

_NEAR = 6
"""How many words count as close to a place in a text."""


class Decision(NamedTuple):
    """Decisions on one question have the same views of their context, in the same order."""

    question: Question
    answer: str
    views: tuple[Bag, ...]
    word: int | None = None
    """The position of the word that it is about, if it is not about the whole text."""


def decisions(task: Task, example: Example, most: int | None = None) -> list[Decision]:
    """Of a text or a target with more than `most` words, only that many, evenly spaced."""
    words = tuple(map(str.lower, split(example.text).texts))
    return list(_DECISIONS[type(task)](task, example, words, most))


_Words = tuple[str, ...]


def _labels(task: Task, example: Example, words: _Words, most: int | None) -> Iterator[Decision]:
    views = _text_views(words)
    if not task.predicts_spans:
        views += _argument_views(example, words)
    for label in task.target_labels(example) or [NOTHING]:
        yield Decision("label", label, views)


def _tags(task: Task, example: Example, words: _Words, most: int | None) -> Iterator[Decision]:
    if has_label(example):
        yield from _labels(task, example, words, most)
    cut, tags = split(example.text), [NOTHING] * len(words)
    for span in example.spans:
        for place in cut.covering(span.start, span.end):
            tags[place] = span.label
    padded = ("", "", *words, "", "")
    for place in _places(len(words), most):
        window = words if len(words) < 8 * _NEAR else _around(words, place, 4 * _NEAR)
        views = (*padded[place : place + 5], words[place][-3:], _shape(cut.texts[place]), window)
        yield Decision("tag", tags[place], views, place)


def _tuples(task: Task, example: Example, words: _Words, most: int | None) -> Iterator[Decision]:
    """A field that quotes the text is told by the words around it, and is no part of the answer."""
    views = _text_views(words)
    for fields in sorted(tuples_of(example)):
        found = [mentions(example.text, field) for field in fields]
        answer = " ".join(field for field, places in zip(fields, found, strict=True) if not places)
        quoted = next((split(example.text).covering(*at[0]) for at in found if at), range(0))
        yield Decision("tuple", answer, (*views, _around(words, quoted.stop, _NEAR)))
    if not example.target:
        yield Decision("tuple", NOTHING, (*views, ()))


def _tokens(task: Task, example: Example, words: _Words, most: int | None) -> Iterator[Decision]:
    """The target's length, then each token, seen with the words that it may be lined up with.

    A number that the target copies is known by its order in the text, as its digits say nothing.
    """
    numbers = dict.fromkeys(word for word in words if word[-1].isdigit())
    order = {number: f"number {rank}" for rank, number in enumerate(numbers)}
    tokens = [order.get(token, token) for token in split(example.target.lower()).texts]
    ending, length = words[-_NEAR:], str(len(tokens))
    yield Decision("length", length, (words, ending, str(len(words))))
    for place in _places(len(tokens), most):
        level = int((place + 0.5) * len(words) / len(tokens))
        lined_up = (level - 1, level, level + 1, place + len(words) - len(tokens))
        seen = (words[at] if 0 <= at < len(words) else "" for at in lined_up)
        before = tokens[place - 1] if place else ""
        yield Decision("token", tokens[place], (*seen, before, str(place), length, words, ending))


_DECISIONS: Mapping[type[Task], Callable[..., Iterator[Decision]]] = {
    Classify: _labels,
    Tag: _tags,
    Tuples: _tuples,
    Seq2Seq: _tokens,
}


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


def _around(words: _Words, place: int, reach: int) -> _Words:
    return words[max(0, place - reach) : place + reach]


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
