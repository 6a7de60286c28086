"""The numbers in a text, in digits or in English words."""

import re
from decimal import Decimal
from functools import lru_cache

from genc.runtime.text.words import NUMBER, Words

_NUMERAL = re.compile(NUMBER)
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: n for n, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}


@lru_cache(maxsize=65_536)
def numeral(word: str) -> str | None:
    """One spelling for each number: `1,000`, `1000.0` and `1000` are the same."""
    if _NUMERAL.fullmatch(word):
        return f"{Decimal(word.replace(',', '')).normalize():f}"
    return str(_SPELT[word.lower()]) if word.lower() in _SPELT else None


def numerals(words: Words) -> dict[int, str]:
    return {place: found for place, word in enumerate(words.texts) if (found := numeral(word))}
