"""Holds one example, or one constant, to the limits on work and size.

A new list pays only for its own elements, so lists that share parts can be far larger than what
they cost. Whatever walks a value to its leaves (comparing, hashing, writing out) pays for the walk.
"""

from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, NoReturn, TypeVar

from genc.dsl import limits
from genc.dsl.diagnostics import GencError, error

T = TypeVar("T")

SHORT = 100
"""A string of up to this length is free."""

_CHARACTERS_PER_STEP = 16
_CONTAINERS = (list, tuple, dict)  # As a union, it would be built anew at each call.
_NUMBERS = frozenset({int, float, bool})


class Meter:
    """The steps that are left. Each sampler has its own, so threads never share one."""

    __slots__ = ("left",)

    def __init__(self) -> None:
        self.left = limits.STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            exhausted()

    def reserve_text(self, length: int) -> None:
        if length > limits.CHARACTERS:
            raise too_large("text", limits.CHARACTERS, "characters")
        self.spend(length // _CHARACTERS_PER_STEP)

    def reserve_list(self, length: int) -> None:
        if length > limits.ELEMENTS:
            raise too_large("list", limits.ELEMENTS, "elements")
        self.left -= length
        if self.left < 0:
            exhausted()

    def made(self, value: T) -> T:
        """Pay for a new string or list, but not for what its elements hold."""
        if isinstance(value, str):
            if len(value) > SHORT:
                self.reserve_text(len(value))
        elif isinstance(value, _CONTAINERS):
            self.reserve_list(len(value))
        return value

    def measured(self, value: T) -> T:
        """Pay for a walk over a whole value, which meets a shared part as often as it occurs."""
        if isinstance(value, str):
            if len(value) > SHORT:
                self.spend(len(value) // _CHARACTERS_PER_STEP)
        elif isinstance(value, _CONTAINERS):
            self.left -= len(value)
            if self.left < 0:
                exhausted()
            parts: Any = value.values() if isinstance(value, dict) else value
            if len(value) > SHORT and _NUMBERS.issuperset(map(type, parts)):
                return value
            for part in parts:
                if len(part) > SHORT if type(part) is str else isinstance(part, _CONTAINERS):
                    self.measured(part)
        return value


def exhausted() -> NoReturn:
    message = f"this takes more than {limits.STEPS:,} steps"
    raise error("too-much-work", message, fix="make its loops, lists or recursion smaller")


def too_large(what: str, limit: int, unit: str) -> GencError:
    message = f"this {what} would have more than {limit:,} {unit}"
    return error("too-large", message, fix="use smaller counts or values")


def with_meter(function: Callable[..., Any], meter: Meter) -> Callable[..., Any]:
    """A function as emitted code calls it: if its first parameter is `meter`, that is filled."""
    takes_meter = isinstance(function, FunctionType) and function.__code__.co_varnames[0] == "meter"
    return MethodType(function, meter) if takes_meter else function
