"""Recognises English data, and the slots whose values a rule of `std.english` can make."""

import re
from collections.abc import Sequence
from functools import cache

from genc.dsl.source import Source
from genc.dsl.spacing import WORD
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text

_LISTS = """common_words weekdays months cities countries us_states us_state_codes first_names
    last_names neutral_words""".split()
_LEAST_COMMON = 0.2

# For each rule: the list that it draws from, and the slot names that announce it.
_NAMED_KINDS = {
    "city": ("cities", r"\b(city|cities|town)\b"),
    "country": ("countries", r"\bcountry\b"),
    "us_state": ("us_states", None),
    "us_state_code": ("us_state_codes", None),
    "first_name": ("first_names", r"\b(first|given|fore) ?name\b"),
    "last_name": ("last_names", r"\b(last|family|sur) ?name\b"),
    "full_name": (None, r"\b(person|per|artist|author|actor|director|singer|contact)( name)?$"),
}

_CLOCK = re.compile(
    r"\d ?[ap]\.?m\b|\b[012]?\d:[0-5]\d(?!\d)|\b([ap]m|noon|midnight|midday|o'clock|half past)\b"
)
_RELATIVE_DAY = r"today|tomorrow|tonight|yesterday|(this|next) (week(end)?|month|evening)"
_DAYS_AWAY = r"in \w+ (day|week)s?|(day|week)s? from"
_DELAY = re.compile(r"\bin .*\b(second|minute|hour|month|year)s?$|\b(ago|from now)$")
_NTH = re.compile(r"\b\d\d?(st|nd|rd|th)\b")
_NUMERIC_DATE = r"\d{4}[/-]\d\d?[/-]\d\d?|\d\d?[/-]\d\d?[/-]\d{2,4}"


def is_english(texts: Sequence[str]) -> bool:
    words = [word.lower() for text in texts for word in WORD.findall(text)]
    common = set(listed("common_words"))
    return sum(word in common for word in words) >= _LEAST_COMMON * len(words)


def listed(name: str) -> Sequence[str]:
    """One of the lists of `std.english`."""
    return _lists()[name]


@cache
def _lists() -> dict[str, Sequence[str]]:
    fields = ", ".join(f"{name}: {name}" for name in _LISTS)
    compiled = compile_text(Source("english", f"use std.english\nstart = -> {{{fields}}}"))
    return dict(Sampler(compiled.link(list), traced=False).draw(1, seed=0)[0].target)


@cache
def calendar_names(name: str) -> str:
    """A pattern for the `months` or the `weekdays`, in full or in three letters."""
    return "|".join(f"{word}|{word[:3]}" for word in listed(name))


def name_words(label: str) -> str:
    """A label such as `toLoc.city_name` as lower-case words."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_./:,()-]", " ", label).split()).lower()


def kinds_of(label: str, values: Sequence[str]) -> dict[str, list[str]]:
    """The rules that make values like these, each with the values that speak for it."""
    name, times = name_words(label), dict[str, list[str]]()
    for value in values:
        for kind in _times_in(value.lower(), name):
            times.setdefault(kind, []).append(value)
    if _are_enough({value for found in times.values() for value in found}, values):
        return times
    return _named_kinds(name, [value for value in values if not re.search(r"\d", value)])


def _times_in(value: str, name: str) -> list[str]:
    calendar = f"{calendar_names('months')}|{calendar_names('weekdays')}"
    is_day = re.search(rf"\b({calendar}|{_RELATIVE_DAY}|{_DAYS_AWAY}|{_NUMERIC_DATE})\b", value)
    is_day = is_day or (re.search(r"\b(date|day)\b", name) and _NTH.search(value))
    found = {"any_day": is_day, "clock": _CLOCK.search(value)}
    return [kind for kind, at in found.items() if at] or ["delay"] * bool(_DELAY.search(value))


def _named_kinds(name: str, values: Sequence[str]) -> dict[str, list[str]]:
    for kind, (_, announced) in _NAMED_KINDS.items():
        if values and announced and re.search(announced, name):
            return {kind: list(values)}
    found = {kind: [v for v in values if _is_a(kind, v.lower())] for kind in _NAMED_KINDS}
    best = max(found, key=lambda kind: len(found[kind]))
    if best.startswith("us_state"):  # States come by name and by code.
        other = "us_state_code" if best == "us_state" else "us_state"
        kinds = {best: found[best], other: found[other]}
        is_enough = _are_enough({*found[best], *found[other]}, values)
        return {kind: vs for kind, vs in kinds.items() if vs and is_enough}
    return {best: list(values)} if _are_enough(set(found[best]), values) else {}


def _is_a(kind: str, value: str) -> bool:
    if source := _NAMED_KINDS[kind][0]:
        return value.partition(",")[0] in listed(source)
    words = value.split()
    return len(words) == 2 and (
        words[0] in listed("first_names") or words[1] in listed("last_names")
    )


def _are_enough(found: set[str], values: Sequence[str]) -> bool:
    """One title in ten may be "May" or "Paris" by chance; a third of them may not."""
    return bool(found) and 3 * len(found) > len(set(values))
