"""An example of any task, as pairs of a cue in its input and an answer in its target."""

from collections.abc import Iterator, Sequence
from itertools import product, repeat
from math import ceil, floor
from typing import assert_never

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.tasks.tag import has_label
from genc.runtime.tasks.task import label_text
from genc.runtime.text.words import split

Pair = tuple[str, str]

MAX_PAIRS = 400
"""Of a long input with a long output, only the words near each token's place are its cues."""

NEAR = 0.125
"""A word is near a token if their places differ by less than this share of their texts."""


def cued_answers(task: TaskPlan, example: Example) -> list[Pair]:
    words = split(example.text.lower()).texts
    match task.kind:
        case "classify":
            return list(product(["", *words], [label_text(example.target)]))
        case "tuples":
            return list(product(["", *words], [*map(label_text, example.target)] or [""]))
        case "tag":
            counts = has_label(example) and task.metric not in (None, "f1")
            labels = [label_text(example.target)] if counts else []
            return [*product(words, labels), *_tags(example)]
        case "seq2seq":
            return list(_tokens(words, split(example.target.lower()).texts))
        case _:
            assert_never(task.kind)


def _tags(example: Example) -> Iterator[Pair]:
    """A word's tag is cued by the word, and by each of its neighbours."""
    words = split(example.text)
    tags = [""] * len(words)
    for span in example.spans:
        for place in words.covering(span.start, span.end):
            tags[place] = span.label
    padded = ["", *map(str.lower, words.texts), ""]
    for before, word, after, tag in zip(padded, padded[1:], padded[2:], tags, strict=False):
        yield from ((f"after {before}", tag), (f"at {word}", tag), (f"before {after}", tag))


def _tokens(words: Sequence[str], tokens: Sequence[str]) -> Iterator[Pair]:
    """A token is cued by its place, by each word, and again by the words near it.

    Copied tokens are known by their order in the input, since their text says nothing.
    """
    wanted = set(tokens)
    copies = [word for word in dict.fromkeys(words) if word in wanted]
    ranks = {word: f"copy {rank}" for rank, word in enumerate(copies)}
    reach = max(1, MAX_PAIRS // (len(tokens) + 1))
    for place, token in enumerate([*tokens, ""]):
        answer = ranks.get(token, token)
        yield f"place {place}", answer
        centre = (place + 1) * len(words) / (len(tokens) + 1) - 0.5
        first = max(0, min(round(centre) - reach // 2, len(words) - reach))
        yield from zip(words[first : first + reach], repeat(answer))
        radius = min(max(0.5, NEAR * len(words)), reach / 2)
        near = words[max(0, ceil(centre - radius)) : floor(centre + radius) + 1]
        yield from ((f"near {word}", answer) for word in near)
