"""The numbers of a word problem, which a model refers to by place and never by value."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import exp, prod

from genc.compiler.example import Example
from genc.runtime.tasks.equations import solve
from genc.runtime.text.numerals import numeral, numerals
from genc.runtime.text.words import NUMBER, Passage, Words, split

_NUMERAL = re.compile(NUMBER)
_PLACEHOLDER = "5"
_UNSEEN = 0.1
"""The count for a trait that training never showed."""
_ASKED_ABOUT = 8
"""The mark after those of the ranks."""


def with_placeholders(example: Example, words: Words) -> Passage:
    """All numbers look alike, and are marked by their rank in size, the largest first."""
    found = {place: float(text) for place, text in numerals(words).items()}
    ranks = {value: rank for rank, value in enumerate(sorted({*found.values()}, reverse=True), 1)}
    marks = dict.fromkeys(_asked_about(words), _ASKED_ABOUT)
    marks |= {place: min(ranks[value], _ASKED_ABOUT - 1) for place, value in found.items()}
    marked = tuple((range(place, place + 1), mark) for place, mark in marks.items())
    hidden = {place: _PLACEHOLDER for place in found if words.texts[place].lower() != "one"}
    return Passage(example, words.replacing(hidden), marked)


def _asked_about(words: Words) -> list[int]:
    """The words of the story that come again in the question: they tell which numbers matter."""
    stems, sentences = [word.lower().removesuffix("s") for word in words.texts], words.sentences
    question = sentences.index(sentences[-1]) if sentences else 0
    asked = {stem for stem in stems[question:] if stem.isalpha()}
    return [place for place, stem in enumerate(stems[:question]) if stem in asked]


def answer_traits(text: str, equation: str) -> list[str]:
    """What kind of value an equation has, and how it uses the text's numbers."""
    given, used = (Counter(numerals(split(each)).values()) for each in (text, equation))
    value = solve(equation)
    if value is None or value <= 0:
        kind = "no value" if value is None else "not positive"
    elif all(float(number).is_integer() for number in given) and not round(value, 9).is_integer():
        kind = "fraction from whole numbers"
    else:
        kind = "usual value"
    repeats = any(number in given for number in used - given)
    omits = any(number not in used for number in map(numeral, _NUMERAL.findall(text)))
    return [kind, f"repeats a number: {repeats}", f"omits a number: {omits}"]


def survey_answers(examples: Iterable[Example]) -> dict[str, int]:
    return dict(
        Counter(t for example in examples for t in answer_traits(example.text, example.target))
    )


def likeliest(
    text: str, equations: Sequence[str], scores: Sequence[float], answers: Mapping[str, int]
) -> str:
    """The first equation for the likeliest value, given log-probabilities in falling order.

    Each counts by how common its traits were in training: a decoder cannot see that it
    has subtracted the larger number, or shared seven cats between two.
    """
    values = [value and round(value, 6) for value in map(solve, equations)]
    weights: defaultdict[float | None, float] = defaultdict(float)
    for value, equation, score in zip(values, equations, scores, strict=True):
        counts = (answers.get(trait, _UNSEEN) for trait in answer_traits(text, equation))
        weights[value] += exp(score - scores[0]) * prod(counts)
    return equations[values.index(max(weights, key=weights.__getitem__))]
