"""Finds what a target copies from its text. A draft can change that in both places at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.support.builtins import BUILTINS

DIGITS, SPELT = "number", "spelt_number"

_NUMBER = r"(?:(?<![\w)])-)?[0-9]+(?:\.[0-9]+)?(?!\w)"
_TARGET_WORD = re.compile(rf"({_NUMBER})|\w+(?:['-]\w+)*")
_USUALLY = 0.9
_LONGEST = 6
"""In words."""


@frozen
class Copy:
    """Copies of one `kind` can stand in for each other."""

    kind: str
    value: str
    """As the target has it."""
    start: int
    end: int
    places: tuple[tuple[int, int], ...] = ()
    """Where it stands in a target that is a string."""


def _mentions(words: str, text: str) -> list[re.Match[str]]:
    before, after = r"(?<![\w-])(?<![0-9][.,])", r"(?![\w-]|[.,][0-9])"
    return list(re.finditer(before + re.escape(words) + after, text))


def copies_in_strings(examples: Sequence[Example]) -> list[list[Copy]]:
    found = [_apart([*_numbers(example), *_phrases(example)]) for example in examples]
    return _interchangeable(examples, found)


def copies_in_tuples(examples: Sequence[Example]) -> list[list[Copy]]:
    """A field is a copy if the texts nearly always hold it, as they do names but not labels."""
    fields = [
        (index, f"field{place + 1}", field)
        for index, example in enumerate(examples)
        for row in example.target
        for place, field in enumerate(row)
    ]
    places = [isinstance(f, str) and f and _mentions(f, examples[i].text) for i, _, f in fields]
    totals = Counter(kind for _, kind, _ in fields)
    held = Counter(kind for (_, kind, _), at in zip(fields, places, strict=True) if at)
    found: list[list[Copy]] = [[] for _ in examples]
    for (index, kind, field), at in zip(fields, places, strict=True):
        if at and len(at) == 1 and held[kind] >= _USUALLY * totals[kind]:
            found[index].append(Copy(kind, field, *at[0].span()))
    return _interchangeable(examples, [_apart(copies) for copies in found])


def _numbers(example: Example) -> list[Copy]:
    """All of a target's numbers or none: one that the text lacks may follow from the others."""
    numbers = defaultdict(list)
    for word in _TARGET_WORD.finditer(example.target):
        if word[1]:
            numbers[word[1]].append(word.span())
    if not re.sub(rf"{_NUMBER}|[\s,\[\]]", "", example.target):
        return []  # Bare numbers are likely sorted or selected by size.
    copies = []
    for number, places in numbers.items():
        forms = {number: DIGITS}
        if re.fullmatch(r"0|-?[1-9][0-9]{0,5}", number):
            forms[BUILTINS["words"](int(number))] = SPELT
        found = [(kind, at) for form, kind in forms.items() for at in _mentions(form, example.text)]
        if len(found) != 1:
            return []
        copies.append(Copy(found[0][0], number, *found[0][1].span(), tuple(places)))
    return copies if len(_apart(copies)) == len(copies) else []


def _phrases(example: Example) -> Iterator[Copy]:
    """The longest runs of words that the text has once. The word before a run gives its kind."""
    words, first = list(_TARGET_WORD.finditer(example.target)), 0
    while first < len(words):
        size = _run_length(example, words[first : first + _LONGEST])
        if size:
            phrase = example.target[words[first].start() : words[first + size - 1].end()]
            places = tuple(at.span() for at in _mentions(phrase, example.target))
            is_whole = len(places) == example.target.count(phrase)
            if is_whole and len(found := _mentions(phrase, example.text)) == 1:
                kind = words[first - 1][0].lower() if first else "first"
                yield Copy(f"{kind}_value", phrase, *found[0].span(), places)
        first += size or 1


def _run_length(example: Example, words: Sequence[re.Match[str]]) -> int:
    for size, word in enumerate(words):
        if word[1] or not _mentions(example.target[words[0].start() : word.end()], example.text):
            return size
    return len(words)


def _apart(copies: Sequence[Copy]) -> list[Copy]:
    """In order, without those that overlap an earlier one."""
    kept: list[Copy] = []
    for copy in sorted(copies, key=lambda copy: (copy.start, -copy.end)):
        if not kept or kept[-1].end <= copy.start:
            kept.append(copy)
    return kept


def _interchangeable(examples: Sequence[Example], found: list[list[Copy]]) -> list[list[Copy]]:
    """Without kinds that have one value, or of which the text has a value that is not copied."""
    values: defaultdict[str, set[str]] = defaultdict(set)
    for copies in found:
        for copy in copies:
            values[copy.kind].add(copy.value)

    def is_free(copy: Copy, example: Example, copies: Sequence[Copy]) -> bool:
        if copy.kind in (DIGITS, SPELT):
            return True
        others = values[copy.kind] - {other.value for other in copies}
        is_confusable = any(v in example.text and _mentions(v, example.text) for v in others)
        return len(values[copy.kind]) > 1 and not is_confusable

    return [
        [copy for copy in copies if is_free(copy, example, copies)]
        for example, copies in zip(examples, found, strict=True)
    ]
