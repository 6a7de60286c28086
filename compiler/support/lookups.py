"""Says why a field, an index or a slice failed.

Emitted code writes each as Python's own `owner[key]`, which is fast but does not tell the owner
when it fails. Expressions change nothing, so a failed one is computed again, with checks.
"""

import ast
from copy import deepcopy
from types import FrameType
from typing import Any

from genc.compiler.support.values import brief, describe, wrong_type
from genc.dsl.diagnostics import GencError, did_you_mean, error


def failed_lookup(source: str, frame: FrameType, line: int) -> GencError | None:
    """The error, if what failed at this line of `source` was a lookup."""
    around = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Subscript | ast.ListComp)
        and node.lineno <= line <= (node.end_lineno or 0)
    ]
    names = {**frame.f_globals, **frame.f_locals, "look_up": _look_up, "slice": slice}
    # From Python 3.12 a frame has lost its comprehension's names, so that is run again whole.
    for node in reversed(around):
        checked = ast.fix_missing_locations(ast.Expression(_Checked().visit(deepcopy(node))))
        try:
            eval(compile(checked, "<lookup>", "eval"), names)
        except _LookupError as problem:
            return GencError(*problem.diagnostics)
        except Exception:
            continue
    return None


class _LookupError(GencError):
    """Tells a failed lookup from whatever else computing again may raise."""


class _Checked(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        key = node.slice
        if isinstance(key, ast.Slice):
            ends = [end or ast.Constant(None) for end in (key.lower, key.upper)]
            key = ast.Call(ast.Name("slice", ast.Load()), ends, [])
        return ast.Call(ast.Name("look_up", ast.Load()), [node.value, key], [])


def _look_up(owner: Any, key: Any) -> Any:
    try:
        return owner[key]
    except (LookupError, TypeError):
        if cause := _cause(owner, key):
            raise _LookupError(*cause.diagnostics) from None
        raise


def _cause(owner: Any, key: Any) -> GencError | None:
    if isinstance(key, slice):
        return wrong_type("a list or a string", owner)
    if isinstance(owner, dict) and not isinstance(key, list | dict):
        names = [name if isinstance(name, str) else brief(name) for name in owner]
        fix = did_you_mean(str(key), names) or f"its fields are {brief(names)}"
        return error("missing-field", f"this record has no field `{key}`", fix=fix)
    if isinstance(key, str):
        return wrong_type(f"a record with a field `{key}`", owner)
    if not isinstance(owner, list | tuple | str | dict):
        return wrong_type("a list, a string or a record", owner)
    if isinstance(key, int):
        message = f"index {key} is outside {describe(owner)}, of length {len(owner)}"
        return error("bad-index", message, fix="indexes start at 0")
    return None
