"""What can be done to values, within the limits. Emitted code calls these functions."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from attrs import evolve

from genc.compiler.support.meter import SHORT, Meter, exhausted, too_large
from genc.compiler.support.spans import Wording, fill
from genc.dsl import limits
from genc.dsl.diagnostics import GencError, error
from genc.dsl.printing import literal
from genc.dsl.source import Location
from genc.dsl.spacing import join

_WORD = 64
_BITS = int(limits.DIGITS * math.log2(10))
# Tuples, as `list | tuple` would be built anew at each call.
LISTS = (list, tuple)
_NUMBERS = (float, int)
_ORDERED = (list, tuple, str)
_SIZED = (list, tuple, dict, str)
_KINDS: dict[type, str] = {str: "a string", list: "a list", tuple: "a tuple", dict: "a record"}


def each(meter: Meter, value: Any, steps: int = 1) -> Any:
    """A value that is about to be gone through, at `steps` an element."""
    if type(value) is not list and not isinstance(value, _SIZED):
        raise wrong_type("a list", value)
    meter.left -= len(value) * steps
    return value if meter.left >= 0 else exhausted()


def contains(meter: Meter, part: Any, whole: Any) -> bool:
    """`in`. Python searches many times faster than it loops, but may walk `part` at each turn."""
    if type(part) is str and len(part) <= SHORT and type(whole) is list and len(whole) <= SHORT:
        return part in whole
    before = meter.left
    meter.measured(part)
    if isinstance(whole, _ORDERED):
        size = 0 if isinstance(whole, str) else before - meter.left
        meter.spend(len(whole) * (1 + size) // 16)
    return part in whole


def show(value: object) -> str:
    """A plain value's text, within limits of its own."""
    return text_of(Meter(), value)


def text_of(meter: Meter, value: object) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, dict):
        for first in value.values():
            return first if type(first) is str else text_of(meter, first)
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, LISTS):
        texts = [x if type(x) is str else text_of(meter, x) for x in each(meter, value)]
        if (length := sum(map(len, texts))) > limits.CHARACTERS:
            meter.reserve_text(length)
        return meter.made(join(texts))
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if "e" in str(value):
            return format(Decimal(str(value)), "f")
    return str(value)


def formatted(meter: Meter, value: object, spec: str) -> str:
    meter.reserve_text(max(map(int, re.findall(r"\d+", spec)), default=0))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return format(value if is_number and spec else text_of(meter, value), spec)


def template(meter: Meter, *parts: str | tuple[object]) -> str:
    """A template in an expression; each hole's value comes in a tuple."""
    filled: list[str | Wording] = [
        p if isinstance(p, str) else (text_of(meter, p[0]), ()) for p in parts
    ]
    meter.reserve_text(sum([len(p) if isinstance(p, str) else len(p[0]) for p in filled]))
    return fill(filled)[0]


def add(meter: Meter, left: Any, right: Any) -> Any:
    total = left + right
    if type(total) is list and (length := len(total)) <= SHORT and meter.left >= length:
        meter.left -= length
        return total
    return total if type(total) is int else meter.made(total)


def multiply(meter: Meter, left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        if (bits := left.bit_length() + right.bit_length() - 1) > _WORD:
            _reserve_bits(meter, bits)
        return left * right
    count, repeated = (left, right) if isinstance(left, int) else (right, left)
    if isinstance(count, int) and count > 0 and isinstance(repeated, _ORDERED):
        reserve = meter.reserve_text if isinstance(repeated, str) else meter.reserve_list
        reserve(len(repeated) * count)
    return left * right


def power(meter: Meter, base: Any, exponent: Any) -> Any:
    is_whole = isinstance(base, int) and isinstance(exponent, int)
    if is_whole and base.bit_length() * exponent > _WORD and abs(base) > 1:
        _reserve_bits(meter, int(math.log2(abs(base)) * min(exponent, 2 * _BITS)))
    result = base**exponent
    if isinstance(result, complex):
        raise error("bad-value", "a negative number has no fractional power")
    return result


def modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise error("wrong-type", "`%` does not format strings", fix='use a hole: `"{x:.2f}"`')
    return left % right


def _reserve_bits(meter: Meter, bits: int) -> None:
    if bits > _BITS:
        raise too_large("number", limits.DIGITS, "digits")
    meter.spend(bits // _WORD)


def sliced(meter: Meter, owner: Any, start: Any, stop: Any, step: Any) -> Any:
    if not isinstance(owner, _ORDERED):
        raise wrong_type("a list or a string", owner)
    part = owner[start:stop:step]
    meter.left -= len(part)
    return part if meter.left >= 0 else exhausted()


def whole(value: object, what: str) -> int:
    if type(value) is not int:
        raise wrong_type(f"a whole number for {what}", value, "use `round(...)` or `int(...)`")
    return value


def outcomes(low: object, high: object) -> range:
    """The values of a `between`, or the counts of a repeat."""
    first, last = whole(low, "the lower end"), whole(high, "the upper end")
    if first > last:
        message = f"the lower end, {first}, is above the upper end, {last}"
        raise error("empty-range", message, fix="put the smaller number first")
    return range(first, last + 1)


def times(count: object) -> range:
    """The turns of a repeat."""
    turns = whole(count, "the count")
    if turns < 0:
        raise error("bad-count", f"an item cannot repeat {turns} times", fix="use 0 or more")
    if turns > limits.ELEMENTS:
        raise too_large("repeat", limits.ELEMENTS, "turns")
    return range(turns)


def options(value: object) -> Sequence[Any]:
    """The elements of a `pick`."""
    if not isinstance(value, LISTS):
        fix = "use `keys(...)` for a record's keys" if isinstance(value, dict) else None
        raise wrong_type("a list to pick from", value, fix or "write `pick([a, b])`")
    if not value:
        fix = "guard the alternative, as in `if xs pick(xs)`"
        raise error("empty-pick", "there is nothing to pick: the list is empty", fix=fix)
    return value


def weight(value: object) -> float:
    if not isinstance(value, _NUMBERS) or not 0 <= value < 1e300:
        message = f"a weight is a finite number that is 0 or more, but this is {describe(value)}"
        raise error("bad-weight", message, fix="use a positive number")
    return float(value)


def label(value: object) -> str:
    if not isinstance(value, (str, int)) or value == "":
        raise wrong_type("a string to label the span with", value)
    return value if type(value) is str else show(value)


def record(value: object) -> dict[Any, Any]:
    if not isinstance(value, dict):
        raise wrong_type("a record", value)
    return value


@contextmanager
def blaming(at: Location) -> Iterator[None]:
    """Give a place to the errors that the checks here raise without one."""
    try:
        yield
    except GencError as problem:
        raise GencError(*(evolve(d, at=d.at or at) for d in problem.diagnostics)) from None


def wrong_type(wanted: str, value: object, fix: str | None = None) -> GencError:
    return error("wrong-type", f"expected {wanted}, found {describe(value)}", fix=fix)


def describe(value: object) -> str:
    kind = _KINDS.get(type(value))
    return f"{kind}, {brief(value)}" if kind else f"`{brief(value)}`"


def brief(value: object, width: int = 60) -> str:
    """A value as it would be written, cut short."""
    try:
        text = literal(_start_of(value, iter(range(width)), width))
    except (RecursionError, ValueError):
        return "…"
    return text if len(text) <= width else text[: width - 1] + "…"


def _start_of(value: Any, room: Iterator[int], width: int) -> Any:
    """A value's first elements, at any depth: as many as `room` yields."""
    if isinstance(value, dict):
        fields = zip(value.items(), room, strict=False)
        return {_start_of(k, room, width): _start_of(v, room, width) for (k, v), _ in fields}
    if isinstance(value, LISTS):
        parts = [_start_of(part, room, width) for part, _ in zip(value, room, strict=False)]
        return parts if isinstance(value, list) else tuple(parts)
    return value[:width] if isinstance(value, str) else value
