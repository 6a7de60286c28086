"""Numbers in English words, with the British "and" and the short scale."""

import re
from decimal import Decimal

from genc.dsl.diagnostics import error

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_LATIN_UNITS = ["", *"un duo tre quattuor quin sex sept octo novem".split()]
_LATIN_TENS = """dec vigint trigint quadragint quinquagint sexagint septuagint octogint
    nonagint""".split()
_SCALES = [
    "thousand",
    *(f"{stem}illion" for stem in "m b tr quadr quint sext sept oct non".split()),
    *(f"{unit}{ten}illion" for ten in _LATIN_TENS for unit in _LATIN_UNITS),
    "centillion",
]
_IRREGULAR = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def cardinal(number: float) -> str:
    if not abs(number) < 1000 ** (len(_SCALES) + 1):
        raise error("too-large", "this number has no name in words", fix="use a smaller one")
    if number < 0:
        return f"minus {cardinal(-number)}"
    if number == int(number):
        return _whole(int(number))
    decimals = format(Decimal(repr(number)), "f").partition(".")[2]
    return " ".join([_whole(int(number)), "point", *(_SMALL[int(digit)] for digit in decimals)])


def ordinal(number: int) -> str:
    if number < 0:
        raise error("bad-value", f"{number} has no ordinal", fix="use 0 or more")
    return re.sub(r"\w+$", lambda last: _ordinal_word(last[0]), cardinal(number))


def _ordinal_word(word: str) -> str:
    return _IRREGULAR.get(word) or re.sub("y$", "ie", word) + "th"


def _whole(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        tens, units = divmod(number, 10)
        return _TENS[tens - 2] + (f"-{_SMALL[units]}" if units else "")
    power = (len(str(number)) - 1) // 3
    size, name = (1000**power, _SCALES[power - 1]) if power else (100, "hundred")
    count, rest = divmod(number, size)
    tail = f"{' and' if rest < 100 else ','} {_whole(rest)}" if rest else ""
    return f"{_whole(count)} {name}{tail}"
