"""Other values in the format of a seen one: `4 people` gives `7 people`.

A number inside a time, a date or a version stays within the range seen in its place, so that what
comes out is possible, in any language.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from genc.compiler.support.builtins import BUILTINS
from genc.runtime.drafting import english
from genc.runtime.drafting.sentences import Hole, items, tokenise

_DIGITS = r"(?P<digits>(?<![0-9])[0-9]{1,9}(?![0-9]))"
_SPELT = [BUILTINS["words"](n) for n in range(2, 13)]
_DAYS_IN_EVERY_MONTH = 28
_SMALL = 10
_BARE_NUMBER = re.compile(rf"[0-9]{{1,9}}|zero|one|{'|'.join(_SPELT)}", re.IGNORECASE)


def is_number(value: str) -> bool:
    return _BARE_NUMBER.fullmatch(value) is not None


def numbers_like(values: Sequence[str], is_english: bool) -> dict[str, float]:
    """Sources for bare numbers, with their shares. A number that never varies is left to be."""
    spelt = {word: n for n, word in enumerate(["zero", "one", *_SPELT])}
    seen = [int(spelt.get(value.lower(), value)) for value in values]
    if (len(seen) > 2 and len(set(seen)) == 1) or any(re.match(r"0.", v) for v in values):
        return {}
    least, most = min(seen), max(seen)
    if most < 100:
        least, most = min(least, 1), max(most, _SMALL)
    between = f"between({least}, {most})"
    if not is_english or most >= 100:
        return {between: 1}
    share = (sum(not value.isdigit() for value in values) + 1) / (len(values) + 2)
    return {between: 1 - share, f'let n ~ {between}  "{{words(n)}}"': share}


def formats_of(values: Sequence[str], is_english: bool) -> dict[str, list[str]]:
    """Sources for values of the same formats, each with the values that have it."""
    pattern = re.compile(f"{_english_fields()}|{_DIGITS}" if is_english else _DIGITS, re.IGNORECASE)
    alike = defaultdict(list)
    for value in values:
        alike[pattern.sub(lambda field: f"\0{field.lastgroup}", value)].append(value)
    sources = {}
    for frame, members in alike.items():
        if "\0weekday" in frame and "\0month" in frame:
            continue  # The date decides the weekday.
        rows = [list(pattern.finditer(value)) for value in members]
        holes = [
            Hole(column[0].start(), column[0].end(), source)
            for column in zip(*rows, strict=False)
            if (source := _field(column, is_alone=len(rows[0]) == 1, is_english=is_english))
        ]
        if holes:
            sources[" ".join(items(tokenise(members[0], holes)))] = members
    return sources


def _english_fields() -> str:
    fields = {
        "nth": r"\d\d?(?:st|nd|rd|th)",
        "spelt": "|".join(_SPELT),
        "month": english.calendar_names("months"),
        "weekday": english.calendar_names("weekdays"),
        "unit": "seconds|minutes|hours",
    }
    return "|".join(rf"\b(?P<{name}>{pattern})\b" for name, pattern in fields.items())


def _field(column: Sequence[re.Match[str]], is_alone: bool, is_english: bool) -> str | None:
    """Source for what stands in one place of values that share a format."""
    first = column[0]
    match first.lastgroup:
        case "digits":
            return _digits(column, is_alone, is_english)
        case "nth":
            return "english.day_of_month"
        case "spelt":
            return f'(let n ~ between(2, {_SMALL})  "{{words(n)}}")'
        case "unit":
            return '("seconds" | "minutes" | "hours")' if first.end() == len(first.string) else None
        case "month" if re.search(r"\b(29|30|31)\b", first.string):
            return None
        case name:
            return f"english.titled(english.{name})" if first[0].istitle() else f"english.{name}"


def _digits(column: Sequence[re.Match[str]], is_alone: bool, is_english: bool) -> str | None:
    first, seen = column[0], [int(field[0]) for field in column]
    least, most = min(seen), max(seen)
    before, after = first.string[: first.start()], first.string[first.end() :]
    is_part = bool(re.search(r"[0-9][^\w\s]$", before) or re.match(r"[^\w\s][0-9]", after))
    width = max((len(field[0]) for field in column if field[0][0] == "0"), default=0)
    if most >= 100 and (width or is_part or re.match(r" ?[ap]\.?m", after, re.IGNORECASE)):
        return None  # `0730`, or the year of `29.02.2024`: not every number in between will do.
    if not (is_part or width) and 1 < most < 100:
        least, most = min(least, 2), max(most, _SMALL * is_english)
    if not is_alone and not before.endswith(":") and _DAYS_IN_EVERY_MONTH < most <= 31:
        least, most = min(least, _DAYS_IN_EVERY_MONTH - 1), _DAYS_IN_EVERY_MONTH
    if least == most:
        return None
    between = f"between({least}, {most})"
    return f'(let n ~ {between}  "{{n:0{width}}}")' if width > 1 else between
