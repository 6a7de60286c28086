"""What can be done to values, within the limits. Emitted code calls these functions."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NoReturn, TypeVar

from attrs import evolve

from genc.compiler.support.spans import Wording, fill
from genc.dsl import limits
from genc.dsl.diagnostics import GencError, did_you_mean, error
from genc.dsl.printing import literal
from genc.dsl.source import Location
from genc.dsl.spacing import join

T = TypeVar("T")

_CHARACTERS_PER_STEP = 16
_BITS = int(limits.DIGITS * math.log2(10))
_SHORT = 100
# Tuples, as `list | tuple` would be built anew at each call.
LISTS = (list, tuple)
_CONTAINERS = (list, tuple, dict)
_ORDERED = (list, tuple, str)
_SIZED = (list, tuple, dict, str)
_KINDS: dict[type, str] = {str: "a string", list: "a list", tuple: "a tuple", dict: "a record"}


class Meter:
    """The steps that the current example or constant may still take."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = limits.STEPS


meter = Meter()


def spend(steps: int) -> None:
    meter.left -= steps
    if meter.left < 0:
        exhausted()


def exhausted() -> NoReturn:
    message = f"this takes more than {limits.STEPS:,} steps"
    raise error("too-much-work", message, fix="make its loops, lists or recursion smaller")


def too_large(what: str, limit: int, unit: str) -> GencError:
    message = f"this {what} would have more than {limit:,} {unit}"
    return error("too-large", message, fix="use smaller counts or values")


def reserve_text(length: int) -> None:
    if length > limits.CHARACTERS:
        raise too_large("text", limits.CHARACTERS, "characters")
    spend(length // _CHARACTERS_PER_STEP)


def reserve_list(length: int) -> None:
    if length > limits.ELEMENTS:
        raise too_large("list", limits.ELEMENTS, "elements")
    spend(length)


def measured(value: T) -> T:
    """Pay for a new value in full, shared parts too, so that none is too big to write out."""
    if isinstance(value, str):
        if len(value) > _SHORT:
            reserve_text(len(value))
    elif isinstance(value, _CONTAINERS):
        meter.left -= len(value)
        if meter.left < 0 or len(value) > limits.ELEMENTS:
            reserve_list(len(value))
        for part in value.values() if isinstance(value, dict) else value:
            if len(part) > _SHORT if type(part) is str else isinstance(part, _CONTAINERS):
                measured(part)
    return value


def each(value: Any) -> Any:
    """A value that is about to be gone through."""
    if not isinstance(value, _SIZED):
        raise wrong_type("a list", value)
    meter.left -= len(value)
    return value if meter.left >= 0 else exhausted()


def searched(value: T) -> T:
    """The right side of `in`, which Python goes through many times faster than a loop."""
    if isinstance(value, _ORDERED) and len(value) > _SHORT:
        spend(len(value) // 16)
    return value


def show(value: object) -> str:
    """A plain value's text."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if isinstance(value, LISTS):
        return measured(join([x if type(x) is str else show(x) for x in each(value)]))
    match value:
        case dict():
            return show(next(iter(value.values()), None))
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if "e" in str(value):
            return format(Decimal(str(value)), "f")
    return str(value)


def formatted(value: object, spec: str) -> str:
    reserve_text(max(map(int, re.findall(r"\d+", spec)), default=0))
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return format(value if is_number and spec else show(value), spec)


def template(*parts: str | tuple[object]) -> str:
    """A template in an expression; each hole's value comes in a tuple."""
    filled: list[str | Wording] = [p if isinstance(p, str) else (show(p[0]), ()) for p in parts]
    reserve_text(sum([len(p) if isinstance(p, str) else len(p[0]) for p in filled]))
    return fill(filled)[0]


def add(left: Any, right: Any) -> Any:
    total = left + right
    return total if type(total) is int else measured(total)


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        _reserve_bits(left.bit_length() + right.bit_length() - 1)
        return left * right
    count, repeated = (left, right) if isinstance(left, int) else (right, left)
    if isinstance(count, int) and isinstance(repeated, _ORDERED):
        (reserve_text if isinstance(repeated, str) else reserve_list)(len(repeated) * max(count, 0))
    return measured(left * right)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        _reserve_bits(int(math.log2(abs(base)) * max(0, min(exponent, 2 * _BITS))))
    result = base**exponent
    if isinstance(result, complex):
        raise error("bad-value", "a negative number has no fractional power")
    return result


def modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise error("wrong-type", "`%` does not format strings", fix='use a hole: `"{x:.2f}"`')
    return left % right


def _reserve_bits(bits: int) -> None:
    if bits > _BITS:
        raise too_large("number", limits.DIGITS, "digits")
    if bits > 64:
        spend(bits // 64)


def field(owner: Any, name: str) -> Any:
    if not isinstance(owner, dict):
        raise wrong_type(f"a record with a field `{name}`", owner)
    return owner[name] if name in owner else index(owner, name)


def index(owner: Any, key: Any) -> Any:
    if not isinstance(owner, _SIZED):
        raise wrong_type("a list, a string or a record", owner)
    try:
        return owner[key]
    except KeyError:
        names = [str(name) for name in owner]
        fix = did_you_mean(str(key), names) or f"its fields are {brief(names)}"
        raise error("missing-field", f"this record has no field `{key}`", fix=fix) from None
    except IndexError:
        message = f"index {key} is outside {describe(owner)}, of length {len(owner)}"
        raise error("bad-index", message, fix="indexes start at 0") from None


def sliced(owner: Any, start: Any, stop: Any, step: Any) -> Any:
    if not isinstance(owner, _ORDERED):
        raise wrong_type("a list or a string", owner)
    return each(owner[start:stop:step])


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
    if not isinstance(value, (int, float)) or not 0 <= value < 1e300:
        message = f"a weight is a finite number that is 0 or more, but this is {describe(value)}"
        raise error("bad-weight", message, fix="use a positive number")
    return float(value)


def label(value: object) -> str:
    if not isinstance(value, (str, int)) or value == "":
        raise wrong_type("a string to label the span with", value)
    return show(value)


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
        text = literal(value[:width] if isinstance(value, _ORDERED) else value)
    except (RecursionError, ValueError):
        return "…"
    return text if len(text) <= width else text[: width - 1] + "…"
