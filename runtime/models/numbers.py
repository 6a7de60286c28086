"""The numbers of a word problem, which a model refers to by place and never by value."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import exp

from genc.compiler.example import Example
from genc.runtime.models.words import Passage, Words, split
from genc.runtime.tasks.equations import NUMBER, number_value, solve

_NUMERAL = re.compile(NUMBER)
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: n for n, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_PLACEHOLDER = "5"
_UNSEEN = 0.1
"""The count for a kind of answer that training never showed."""
_ASKED_ABOUT = 8
"""The mark after those of the ranks."""


@lru_cache(maxsize=65_536)
def numeral(word: str) -> str | None:
    """One spelling for each number: `1,000`, `1000.0` and `1000` are the same."""
    if _NUMERAL.fullmatch(word):
        return f"{number_value(word):.15g}"
    return str(_SPELT[word.lower()]) if word.lower() in _SPELT else None


def numerals(words: Words) -> dict[int, str]:
    return {place: found for place, word in enumerate(words.texts) if (found := numeral(word))}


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


def answer_kind(text: str, equation: str) -> str:
    value = solve(equation)
    if value is None:
        return "none"
    if value <= 0:
        return "not positive"
    from_whole_numbers = all(float(found).is_integer() for found in numerals(split(text)).values())
    return "fraction" if from_whole_numbers and abs(value - round(value)) > 1e-9 else "usual"


def survey_answers(examples: Iterable[Example]) -> dict[str, int]:
    return dict(Counter(answer_kind(example.text, example.target) for example in examples))


def likeliest(
    text: str, equations: Sequence[str], scores: Sequence[float], answers: Mapping[str, int]
) -> str:
    """The first equation for the likeliest value, given log-probabilities in falling order.

    Each counts by how common its kind of answer was in training: a decoder cannot see that it
    has subtracted the larger number, or shared seven cats between two.
    """
    values = [value and round(value, 6) for value in map(solve, equations)]
    weights: defaultdict[float | None, float] = defaultdict(float)
    for value, equation, score in zip(values, equations, scores, strict=True):
        weights[value] += exp(score - scores[0]) * answers.get(answer_kind(text, equation), _UNSEEN)
    return equations[values.index(max(weights, key=weights.__getitem__))]
