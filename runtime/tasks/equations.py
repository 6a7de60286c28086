"""The value of an equation, as word problems write them. The text is parsed, never run."""

import ast
import operator
import re
from collections.abc import Callable
from math import isclose, isfinite

from genc.runtime.text.words import NUMBER

MAX_LENGTH = 500

_SYMBOL = re.compile(rf"({NUMBER})|([^\W\d]\w*)|(\S)")
_OPERATORS: dict[type[ast.operator], Callable[[complex, complex], complex]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def solve(equation: str) -> float | None:
    """The value of `3 + 4`, or of the one unknown in a linear equation like `3 + x = 7`."""
    if len(equation) > MAX_LENGTH:
        return None
    try:
        match [_parse(side) for side in equation.split("=")], _unknowns(equation):
            case [expression], 0:
                value = _evaluate(expression, 0).real
            case [left, right], 1:
                value = _root(lambda x: _evaluate(left, x) - _evaluate(right, x))
            case _:
                return None
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None
    return value if isfinite(value) else None


def _unknowns(equation: str) -> int:
    return len({name for _, name, _ in _SYMBOL.findall(equation) if name})


def _parse(side: str) -> ast.expr:
    symbols = []
    for numeral, name, sign in _SYMBOL.findall(side):
        if sign not in "+-*/()":
            raise ValueError(sign)
        symbols.append(repr(float(numeral.replace(",", ""))) if numeral else "x" if name else sign)
    return ast.parse(" ".join(symbols), mode="eval").body


def _evaluate(node: ast.expr, unknown: complex) -> complex:
    match node:
        case ast.Constant(float(value)):
            return value
        case ast.Name("x"):
            return unknown
        case ast.UnaryOp(ast.USub(), operand):
            return -_evaluate(operand, unknown)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(left, unknown), _evaluate(right, unknown))
    raise ValueError(node)


def _root(line: Callable[[complex], complex]) -> float:
    """At the imaginary unit a line gives its intercept and slope apart, without cancellation."""
    first, second = line(1j), line(2j)
    if not (isclose(first.real, second.real) and isclose(2 * first.imag, second.imag)):
        raise ValueError("not linear")
    return -first.real / first.imag
