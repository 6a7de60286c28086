"""The built-in functions. To add one, write it here under `@builtin`."""

import json
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from genc.compiler.support import values
from genc.compiler.support.spans import Wording
from genc.compiler.support.values import (
    each,
    measured,
    reserve_list,
    reserve_text,
    show,
    whole,
    wrong_type,
)
from genc.dsl import limits, spacing

F = TypeVar("F", bound=Callable[..., Any])
Key = Callable[[Any], Any] | None

BUILTINS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "exp": math.exp,
    "floor": math.floor,
    "len": len,
    "str": show,
}
WORDED = frozenset({"text", "pieces"})
"""These also get the text and spans of an argument that is a bound name."""

# A Han or kana character keeps its voicing mark or variation selector.
_WORD = re.compile(rf"(?:{spacing.WORD.pattern})[\u3099\u309a\ufe00-\ufe0f\U000e0100-\U000e01ef]*")
_LETTERS = r"\p{L}(?:[\p{L}\p{M}\u200c\u200d]|['’-](?=\p{L}))*+"


def builtin(function: F) -> F:
    BUILTINS[function.__name__.strip("_")] = function
    return function


# Numbers


@builtin
def _min(first: Any, /, *rest: Any, key: Key = None, **default: Any) -> Any:
    return min((first, *rest) if rest else each(first), key=key, **default)


@builtin
def _max(first: Any, /, *rest: Any, key: Key = None, **default: Any) -> Any:
    return max((first, *rest) if rest else each(first), key=key, **default)


@builtin
def _sum(xs: Any, start: Any = 0) -> Any:
    if not isinstance(start, int | float):
        raise wrong_type("a number to start from", start, "use `flatten(...)` to add up lists")
    return sum(each(xs), start)


@builtin
def _round(number: Any, ndigits: int | None = None) -> Any:
    return round(number) if ndigits is None else round(number, max(ndigits, -2 * limits.DIGITS))


@builtin
def _int(x: Any, base: int | None = None) -> int:
    return int(x) if base is None else int(x, base)


@builtin
def _float(x: Any) -> float:
    return float(x)


@builtin
def _log(x: float, base: float = math.e) -> float:
    return math.log(x, base)


@builtin
def _sigmoid(x: float) -> float:
    return math.exp(min(x, 0)) / (1 + math.exp(-abs(x)))


@builtin
def _words(n: float) -> str:
    if not isinstance(n, int | float):
        raise wrong_type("a number", n)
    return _spell(n, "cardinal")


@builtin
def _ordinal(n: int) -> str:
    return _spell(whole(n, "`ordinal`"), "ordinal")


@lru_cache(maxsize=65536, typed=True)
def _spell(n: float, form: str) -> str:
    from num2words import num2words

    return str(num2words(n, to=form))


# Text


@builtin
def _text(x: Any, wording: Wording | None = None, /) -> str:
    return wording[0] if wording else show(x)


@builtin
def _pieces(x: Any, wording: Wording | None = None, /) -> list[dict[str, str | None]]:
    is_example = isinstance(x, dict) and {"text", "spans"} <= x.keys()
    if is_example and wording in (None, (x["text"], ())):
        text, spans = x["text"], [(s["start"], s["end"], s["label"]) for s in x["spans"]]
    else:
        text = _text(x, wording)
        spans = [(span.start, span.end, span.label) for span in (wording[1] if wording else ())]
    pieces: list[dict[str, str | None]] = []
    position = 0
    for start, end, label in _stretches(text, spans):
        pieces.append({"text": text[start:end], "label": label, "before": text[position:start]})
        position = end
    reserve_list(len(pieces))
    return pieces


def _stretches(
    text: str, spans: list[tuple[int, int, str]]
) -> Iterator[tuple[int, int, str | None]]:
    """Spans without white space at their ends, and the words between them."""
    position = 0
    for start, end, label in spans:
        value = text[start:end].lstrip()
        start, end = end - len(value), end - len(value) + len(value.rstrip())
        if position <= start < end:  # A span inside another is part of that one's piece.
            yield from ((*word.span(), None) for word in _WORD.finditer(text, position, start))
            yield start, end, label
            position = end
    yield from ((*word.span(), None) for word in _WORD.finditer(text, position))


@builtin
def _letters(s: Any) -> list[str]:
    text = measured(show(s))
    return measured(list(text) if text.isascii() else _unicode_pattern(r"\X").findall(text))


@builtin
def _is_word(s: Any) -> bool:
    text = measured(show(s))
    return text.isalpha() or _unicode_pattern(_LETTERS).fullmatch(text) is not None


@lru_cache
def _unicode_pattern(pattern: str) -> Any:
    import regex  # Most grammars start without it.

    return regex.compile(pattern)


@builtin
def _lower(s: Any) -> str:
    return measured(show(s).lower())


@builtin
def _upper(s: Any) -> str:
    return measured(show(s).upper())


@builtin
def _cap(s: Any) -> str:
    text = show(s)
    return measured(text[:1].upper() + text[1:])


@builtin
def _json(x: Any) -> str:
    return measured(json.dumps(measured(x), ensure_ascii=False))


@builtin
def _join(xs: Any, by: str | None = None) -> str:
    texts = [show(x) for x in each(xs)]
    reserve_text(sum(map(len, texts)) + len(show(by)) * (len(texts) - 1))
    return spacing.join(texts) if by is None else show(by).join(texts)


@builtin
def _split(s: Any, by: str | None = None) -> list[str]:
    return measured(measured(show(s)).split(by))


@builtin
def _replace(s: Any, old: Any, new: Any) -> str:
    text, old, new = measured(show(s)), show(old), show(new)
    reserve_text(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@builtin
def _plural(word: Any, count: Any = 2) -> str:
    return show(word) if count == 1 else _plural_of(show(word))


@lru_cache(maxsize=65536)
def _plural_of(phrase: str) -> str:
    from inflex import Noun

    if len(phrase) > limits.PHRASE:
        raise wrong_type(f"a phrase of at most {limits.PHRASE} characters", phrase)
    return str(Noun(phrase).plural()) if phrase.strip() else phrase


@builtin
def _article(word: Any) -> str:
    phrase = show(word)
    return (
        f"{_article_for(phrase.split(maxsplit=1)[0][:20])} {phrase}" if phrase.strip() else phrase
    )


@lru_cache(maxsize=65536)
def _article_for(word: str) -> str:
    from inflex.indefinite_core import select_indefinite_article

    number = re.match("[0-9]+", word)
    return str(select_indefinite_article(_words(int(number[0])) if number else word))


# Lists and records


@builtin
def _range(first: int, stop: int | None = None, step: int = 1, /) -> list[int]:
    numbers = range(first) if stop is None else range(first, stop, step)
    reserve_list(len(numbers[: limits.ELEMENTS + 1]))
    return list(numbers)


@builtin
def _sorted(xs: Any, key: Key = None, reverse: bool = False) -> list[Any]:
    return sorted(each(xs), key=key, reverse=reverse)


@builtin
def _reversed(xs: Any) -> list[Any]:
    return list(reversed(each(xs)))


@builtin
def _unique(xs: Any) -> list[Any]:
    firsts: dict[Any, Any] = {}
    for x in each(xs):
        firsts.setdefault(_hashable(x), x)
    return list(firsts.values())


def _hashable(x: Any) -> Any:
    if isinstance(x, dict):
        return frozenset((key, _hashable(value)) for key, value in each(x).items())
    return (type(x), *map(_hashable, each(x))) if isinstance(x, values.LISTS) else x


@builtin
def _distinct(first: Any, /, *rest: Any) -> bool:
    if rest:
        return first not in rest and (len(rest) == 1 or _distinct(*rest))
    return len(_unique(first)) == len(first)


@builtin
def _zip(*lists: Any) -> list[tuple[Any, ...]]:
    return measured(list(zip(*map(each, lists), strict=False)))


@builtin
def _enumerate(xs: Any, start: int = 0) -> list[tuple[int, Any]]:
    return list(enumerate(each(xs), start))


@builtin
def _any(xs: Any) -> bool:
    return any(each(xs))


@builtin
def _all(xs: Any) -> bool:
    return all(each(xs))


@builtin
def _keys(record: Any) -> list[Any]:
    return list(each(values.record(record)))


@builtin
def _flatten(xs: Any) -> list[Any]:
    parts = [x if isinstance(x, values.LISTS) else (x,) for x in each(xs)]
    reserve_list(sum(map(len, parts)))
    return [x for part in parts for x in part]


@builtin
def _put(record: Any, key: Any, value: Any) -> Any:
    changed = each(record if isinstance(record, list) else values.record(record)).copy()
    changed[key] = measured(value)
    return changed
