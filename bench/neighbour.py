"""A baseline for word problems that learns nothing: copy the equation of the likeliest twin.

Where it scores well, a collection repeats its templates across splits.

    python bench/neighbour.py
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from genc.compiler.example import Example
from genc.compiler.plans.entries import Dataset
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.datasets import read_dataset
from genc.runtime.tasks import get_task
from genc.runtime.text.numerals import numeral
from genc.runtime.text.words import NUMBER

COLLECTIONS = ("ai2", "illinois", "commoncore")


def numbers(text: str) -> list[str | None]:
    return [numeral(number) for number in re.findall(NUMBER, text)]


def wording(text: str) -> set[object]:
    """The words and pairs of words, with all numbers alike."""
    words = re.findall(r"\w+", re.sub(NUMBER, "0", text.lower()))
    return {*words, *pairwise(words)}


def transplanted(twin: Example, text: str) -> Example:
    """The twin's equation, with the numbers that stand in the same places in this text."""
    counterparts = dict(zip(numbers(twin.text), numbers(text), strict=False))

    def counterpart(number: re.Match[str]) -> str:
        return counterparts.get(numeral(number[0])) or number[0]

    return Example(text, re.sub(NUMBER, counterpart, twin.target))


def predict(known: Sequence[Example], texts: Sequence[str]) -> list[Example]:
    """The twin has as many numbers if it can, and then the most wording in common (Jaccard)."""
    # An equation cannot say which of two equal numbers it means, so such problems are no guide.
    clear = [each for each in known if len({*numbers(each.text)}) == len(numbers(each.text))]
    described = [(example, len(numbers(example.text)), wording(example.text)) for example in clear]

    def twin_of(text: str) -> Example:
        count, words = len(numbers(text)), wording(text)
        return max(described, key=lambda e: (e[1] == count, len(e[2] & words) / len(e[2] | words)))[
            0
        ]

    return [transplanted(twin_of(text), text) for text in texts]


def score(collection: str) -> float:
    """Like the trained models, the lookup may use train and dev."""
    train, dev, test = (
        read_dataset(Dataset(collection), s) or [] for s in ("train", "dev", "test")
    )
    predicted = predict([*train, *dev], [example.text for example in test])
    return get_task(TaskPlan(kind="seq2seq", metric="value")).score(predicted, test)


if __name__ == "__main__":
    for collection in COLLECTIONS:
        print(f"{collection:12}{100 * score(collection):.1f}")
