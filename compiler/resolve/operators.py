"""Writes operators as Python's own, behind a check of the limits wherever one could be passed."""

from collections.abc import Sequence

from genc.compiler.support.meter import SHORT
from genc.dsl import limits, syntax
from genc.dsl.templates import too_nested

_CHECKED = {"+": "add", "*": "multiply", "**": "power", "%": "modulo"}
_COMPARISONS = {"<", "<=", ">", ">=", "==", "!=", "in", "not in", "is", "is not"}


def operation_code(operation: syntax.Operation, codes: list[str]) -> str:
    """`codes` are those of its operands."""
    if _is_comparison(operation):
        return _comparison(operation, codes)
    if operation.operators[0] in ("and", "or"):
        return _chained(codes, operation.operators)
    if len(operation.operators) > 2 * limits.NESTING:
        raise too_nested(operation.at)
    code, *rest = codes
    steps = zip(operation.operators, rest, operation.operands[1:], strict=True)
    for operator, operand, written in steps:
        function = _CHECKED.get(operator)
        adds_number = operator == "+" and (_is_number(operand) or _is_number(code))
        if adds_number or (operator == "*" and _is_comparison(written)):
            function = None  # Neither can make a value much larger.
        code = f"{function}({code}, {operand})" if function else f"{code} {operator} {operand}"
    return code


def key_code(key: syntax.Expr, code: str) -> str:
    """What stands in the brackets of `owner[key]`. Hashing walks a tuple."""
    return code if _is_small(key) else _measured(code)


def _comparison(operation: syntax.Operation, codes: list[str]) -> str:
    """Comparing walks no further than the smaller side, so one side that is small is enough."""
    operators, small = operation.operators, list(map(_is_small, operation.operands))
    is_search = ["in" in operator for operator in operators]
    if is_search == [True] and not small[1]:
        if isinstance(operation.operands[1], syntax.ListOf | syntax.TupleOf):
            return _chained([_measured(codes[0]), codes[1]], operators)
        return f"{operators[0].removesuffix('in')}contains({codes[0]}, {codes[1]})"
    for left, operator in enumerate(operators):
        is_free = small[left + 1] or "is" in operator or (small[left] and not is_search[left])
        if not is_free:
            codes[left + 1] = _measured(codes[left + 1])
    return _chained(codes, operators)


def _measured(code: str) -> str:
    """Most names that are compared or looked up hold a word or a number, which needs no call."""
    if code.isidentifier():
        return f"({code} if type({code}) in scalars else measured({code}))"
    return f"measured({code})"


def _is_comparison(expr: syntax.Expr) -> bool:
    return isinstance(expr, syntax.Operation) and expr.operators[0] in _COMPARISONS


def _is_number(code: str) -> bool:
    return code.replace(".", "", 1).isdigit()


def _chained(codes: Sequence[str], operators: Sequence[str]) -> str:
    steps = zip(operators, codes[1:], strict=True)
    return codes[0] + "".join(f" {operator} {code}" for operator, code in steps)


def _is_small(expr: syntax.Expr) -> bool:
    """Whether the value is no larger than its source, or a number."""
    match expr:
        case syntax.ListOf() | syntax.TupleOf():
            return len(expr.elements) <= SHORT and all(map(_is_small, expr.elements))
        case syntax.Operation():
            return expr.operators[-1] in ("-", "/", "//", "%", "**")
    return isinstance(expr, syntax.Unary) or is_literal(expr)


def is_literal(expr: syntax.Expr) -> bool:
    if isinstance(expr, syntax.Template):
        return all(isinstance(part, str) for part in expr.parts)
    return isinstance(expr, syntax.Literal)
