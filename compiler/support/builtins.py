"""The built-in functions. To add one, write it here under `@builtin`.

One whose work grows with its arguments takes the `Meter` first, and pays for that work.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from genc.compiler.support import number_words, values
from genc.compiler.support.meter import Meter, exhausted
from genc.compiler.support.spans import Wording
from genc.compiler.support.values import each, text_of, whole, wrong_type
from genc.dsl import limits, spacing
from genc.dsl.letters import is_word, letters

F = TypeVar("F", bound=Callable[..., Any])
Key = Callable[[Any], Any] | None

BUILTINS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "exp": math.exp,
    "floor": math.floor,
    "len": len,
    "str": text_of,
}
WORDED = frozenset({"text", "pieces"})
"""These also get the text and spans of an argument that is a bound name."""

# A Han or kana character keeps its voicing mark or variation selector.
_WORD = re.compile(rf"(?:{spacing.WORD.pattern})[\u3099\u309a\ufe00-\ufe0f\U000e0100-\U000e01ef]*")


def builtin(function: F) -> F:
    BUILTINS[function.__name__.strip("_")] = function
    return function


# Numbers


@builtin
def _min(meter: Meter, first: Any, /, *rest: Any, key: Key = None, **default: Any) -> Any:
    return min(_compared(meter, (first, *rest) if rest else first, key), key=key, **default)


@builtin
def _max(meter: Meter, first: Any, /, *rest: Any, key: Key = None, **default: Any) -> Any:
    return max(_compared(meter, (first, *rest) if rest else first, key), key=key, **default)


def _compared(meter: Meter, xs: Any, key: Key) -> Any:
    """Elements that are about to be compared. A `key` pays for what it returns."""
    return each(meter, xs) if key else meter.measured(each(meter, xs))


@builtin
def _sum(meter: Meter, xs: Any, start: Any = 0) -> Any:
    if not isinstance(start, int | float):
        raise wrong_type("a number to start from", start, "use `flatten(...)` to add up lists")
    return sum(each(meter, xs), start)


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
    return _cardinal_of(n)


@builtin
def _ordinal(n: int) -> str:
    return _ordinal_of(whole(n, "`ordinal`"))


_cardinal_of = lru_cache(maxsize=65536)(number_words.cardinal)
_ordinal_of = lru_cache(maxsize=65536)(number_words.ordinal)


# Text


@builtin
def _text(meter: Meter, x: Any, wording: Wording | None = None, /) -> str:
    return wording[0] if wording else text_of(meter, x)


@builtin
def _pieces(meter: Meter, x: Any, wording: Wording | None = None, /) -> list[dict[str, str | None]]:
    is_example = isinstance(x, dict) and {"text", "spans"} <= x.keys()
    if is_example and wording in (None, (x["text"], ())):
        text, spans = x["text"], [(s["start"], s["end"], s["label"]) for s in x["spans"]]
    else:
        text = _text(meter, x, wording)
        spans = [(span.start, span.end, span.label) for span in (wording[1] if wording else ())]
    pieces: list[dict[str, str | None]] = []
    position = 0
    for start, end, label in _stretches(text, spans):
        pieces.append({"text": text[start:end], "label": label, "before": text[position:start]})
        position = end
    meter.reserve_list(len(pieces))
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
def _letters(meter: Meter, s: Any) -> list[str]:
    return meter.made(letters(meter.made(text_of(meter, s))))


@builtin
def _is_word(meter: Meter, s: Any) -> bool:
    return is_word(meter.made(text_of(meter, s)))


@builtin
def _lower(meter: Meter, s: Any) -> str:
    return meter.made(text_of(meter, s).lower())


@builtin
def _upper(meter: Meter, s: Any) -> str:
    return meter.made(text_of(meter, s).upper())


@builtin
def _cap(meter: Meter, s: Any) -> str:
    text = text_of(meter, s)
    return meter.made(text[:1].upper() + text[1:])


@builtin
def _json(meter: Meter, x: Any) -> str:
    return meter.made(json.dumps(meter.measured(x), ensure_ascii=False))


@builtin
def _join(meter: Meter, xs: Any, by: str | None = None) -> str:
    texts = [text_of(meter, x) for x in each(meter, xs)]
    meter.reserve_text(sum(map(len, texts)) + len(text_of(meter, by)) * (len(texts) - 1))
    return spacing.join(texts) if by is None else text_of(meter, by).join(texts)


@builtin
def _split(meter: Meter, s: Any, by: str | None = None) -> list[str]:
    return meter.made(meter.made(text_of(meter, s)).split(by))


@builtin
def _replace(meter: Meter, s: Any, old: Any, new: Any) -> str:
    text, old, new = meter.made(text_of(meter, s)), text_of(meter, old), text_of(meter, new)
    meter.reserve_text(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@builtin
def _plural(meter: Meter, word: Any, count: Any = 2) -> str:
    return text_of(meter, word) if count == 1 else _plural_of(text_of(meter, word))


@lru_cache(maxsize=65536)
def _plural_of(phrase: str) -> str:
    from inflex import Noun

    if len(phrase) > limits.PHRASE:
        raise wrong_type(f"a phrase of at most {limits.PHRASE} characters", phrase)
    return str(Noun(phrase).plural()) if phrase.strip() else phrase


@builtin
def _article(meter: Meter, word: Any) -> str:
    phrase = text_of(meter, word)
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
def _range(meter: Meter, first: int, stop: int | None = None, step: int = 1, /) -> list[int]:
    numbers = range(first) if stop is None else range(first, stop, step)
    meter.reserve_list(len(numbers[: limits.ELEMENTS + 1]))
    return list(numbers)


@builtin
def _sorted(meter: Meter, xs: Any, key: Key = None, reverse: bool = False) -> list[Any]:
    return sorted(_compared(meter, xs, key), key=key, reverse=reverse)


@builtin
def _reversed(meter: Meter, xs: Any) -> list[Any]:
    return list(reversed(each(meter, xs)))


@builtin
def _unique(meter: Meter, xs: Any) -> list[Any]:
    if {str}.issuperset(map(type, meter.measured(each(meter, xs)))):
        return list(dict.fromkeys(xs))
    firsts: dict[Any, Any] = {}
    for x in xs:
        firsts.setdefault(_hashable(x), x)
    return list(firsts.values())


def _hashable(x: Any) -> Any:
    if isinstance(x, dict):
        return frozenset((key, _hashable(value)) for key, value in x.items())
    return (type(x), *map(_hashable, x)) if isinstance(x, values.LISTS) else x


@builtin
def _distinct(meter: Meter, first: Any, /, *rest: Any) -> bool:
    if rest:
        return meter.measured(first) not in rest and (len(rest) == 1 or _distinct(meter, *rest))
    return len(_unique(meter, first)) == len(first)


@builtin
def _zip(meter: Meter, *lists: Any) -> list[tuple[Any, ...]]:
    return meter.made(list(zip(*[each(meter, xs) for xs in lists], strict=False)))


@builtin
def _enumerate(meter: Meter, xs: Any, start: int = 0) -> list[tuple[int, Any]]:
    return list(enumerate(each(meter, xs), start))


@builtin
def _any(meter: Meter, xs: Any) -> bool:
    return any(each(meter, xs))


@builtin
def _all(meter: Meter, xs: Any) -> bool:
    return all(each(meter, xs))


@builtin
def _keys(meter: Meter, record: Any) -> list[Any]:
    return list(each(meter, values.record(record)))


@builtin
def _flatten(meter: Meter, xs: Any) -> list[Any]:
    parts = [x if isinstance(x, values.LISTS) else (x,) for x in each(meter, xs)]
    meter.reserve_list(sum(map(len, parts)))
    return [x for part in parts for x in part]


@builtin
def _put(meter: Meter, record: Any, key: Any, value: Any) -> Any:
    if type(record) is not dict and not isinstance(record, list):
        values.record(record)
    meter.left -= len(record)
    changed = record.copy() if meter.left >= 0 else exhausted()
    changed[meter.measured(key) if type(key) is tuple else key] = value
    return changed
