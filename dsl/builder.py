"""Turns Lark's parse tree into the syntax tree: a method for each rule of the grammar."""

import math
from collections.abc import Callable
from typing import Any

from lark import Token, Tree

from genc.dsl import limits
from genc.dsl import syntax as ast
from genc.dsl.diagnostics import error
from genc.dsl.source import Location
from genc.dsl.templates import Code, too_nested

# Rules whose children are the fields of a node, in order; then those whose children are one tuple.
_NODES: dict[str, Callable[..., ast.Node]] = {
    "const": ast.Const,
    "function": ast.Def,
    "parameter": ast.Parameter,
    "draw": ast.Draw,
    "assign": ast.Assign,
    "where": ast.Where,
    "bind": ast.Bind,
    "each": ast.Each,
    "maybe": ast.Maybe,
    "repeat": ast.Repeat,
    "labelled": ast.Labelled,
    "unary": ast.Unary,
    "field": ast.Field,
    "index": ast.Index,
    "argument": ast.Argument,
    "entry": ast.Entry,
    "name": ast.Name,
    "kind": ast.Name,
}
_SEQUENCES: dict[str, Callable[..., ast.Node]] = {
    "let": ast.Let,
    "glue": ast.Glue,
    "shuffle": ast.Shuffle,
    "unpack": ast.Unpack,
    "tuple": ast.TupleOf,
    "list": ast.ListOf,
    "record": ast.Record,
}
_TUPLES = {"by", "parameters", "entries", "steps", "arguments"}
# Rules that add a level to the parse tree but none that the author would count.
_FLAT = _TUPLES | {"alternative", "choice", "argument", "pair", "entry", "name", "dotted"}
_CONSTANTS = {"true": True, "false": False, "none": None}


class Builder:
    def __init__(self, code: Code) -> None:
        self._code = code

    def build(self, tree: Tree[Token] | Token | None, depth: int = 0) -> Any:
        if not isinstance(tree, Tree):
            return tree and str(tree)
        rule, meta = str(tree.data), tree.meta
        at = self._code.at if meta.empty else self._code.place(meta.start_pos, meta.end_pos)
        if rule == "template":
            return self._code.templates[self._token(tree.children[0]).start]
        if depth > limits.NESTING:
            raise too_nested(at)
        if rule == "choice":
            return self._choice(at, tree.children, depth)
        children = [self.build(child, depth + (rule not in _FLAT)) for child in tree.children]
        if rule in _NODES:
            return _NODES[rule](at, *children)
        if rule in _SEQUENCES:
            return _SEQUENCES[rule](at, tuple(children))
        if rule in _TUPLES:
            return tuple(children)
        return getattr(self, f"_{rule}")(at, *children)

    def _token(self, token: Any) -> Location:
        return self._code.place(token.start_pos, token.end_pos)

    def _rule(
        self, at: Location, fixed: Any, name: Any, parameters: Any, by: Any, body: Any
    ) -> Any:
        return ast.Rule(at, name, parameters or (), by or (), bool(fixed), body)

    def _seed(self, at: Location, fixed: Any, name: ast.Name, distribution: ast.Expr) -> ast.Seed:
        return ast.Seed(at, name, bool(fixed), distribution)

    def _use_file(self, at: Location, kind: Any, path: ast.Template, alias: Any) -> ast.Use:
        return ast.Use(at, kind or "spec", _plain(path, "a path"), alias)

    def _use_std(self, at: Location, name: str, alias: ast.Name | None) -> ast.Use:
        return ast.Use(at, "std", name, alias)

    def _block(self, at: Location, name: str, kind: ast.Name | None, entries: Any) -> ast.Block:
        return ast.Block(at, name, kind, entries or ())

    def _choice(self, at: Location, children: list[Any], depth: int) -> ast.Choice:
        alternatives = [self.build(child, depth) for child in children[::2]]
        bars = children[1::2]
        if bars and alternatives[0] is None:
            del alternatives[0]
            bars = bars[1:] or bars
        for index, alternative in enumerate(alternatives):
            if alternative is None:
                place = self._token(bars[max(index - 1, 0)]) if bars else self._code.at
                fix = 'write `""` for an alternative that emits nothing'
                raise error("empty-alternative", "an alternative here is empty", place, fix)
        return ast.Choice(at, tuple(alternatives))

    def _group(self, at: Location, choice: ast.Choice) -> ast.Choice:
        return ast.Choice(at, choice.alternatives)

    def _alternative(self, at: Location, weight: Any, guard: Any, steps: Any, value: Any) -> Any:
        if not (weight or guard or steps or value):
            return None
        is_else = guard == "else"
        return ast.Alternative(at, weight, None if is_else else guard, is_else, steps, value)

    def _bare_label(self, at: Location, label: str) -> ast.Template:
        return ast.Template(at, (label,))

    def _dotted(self, at: Location, *words: str) -> ast.Name:
        return ast.Name(at, ".".join(words))

    def _call(self, at: Location, callee: ast.Expr, arguments: Any) -> ast.Call:
        if not (name := dotted_name(callee)):
            message = "only a function or a rule can be called, by its name"
            fix = "there are no methods: write `upper(x)`, not `x.upper()`"
            raise error("not-callable", message, callee.at, fix)
        return ast.Call(at, name, arguments)

    def _conditional(self, at: Location, then: Any, condition: Any, _: str, otherwise: Any) -> Any:
        return ast.Conditional(at, then, condition, otherwise)

    def _operation(self, at: Location, *children: Any) -> ast.Operation:
        operators = tuple(" ".join(operator.split()) for operator in children[1::2])
        return ast.Operation(at, children[::2], operators)

    def _slice(self, at: Location, owner: Any, start: Any, stop: Any, step: Any = None) -> Any:
        return ast.Slice(at, owner, start, stop, step)

    def _number(self, at: Location, digits: str) -> ast.Literal:
        if len(digits) > limits.DIGITS or "__" in digits:
            raise error("bad-number", "this number is too long, or has `__` in it", at)
        digits = digits.replace("_", "")
        if digits.isdigit():
            return ast.Literal(at, int(digits))
        if math.isinf(float(digits)):
            raise error("bad-number", "this number is too large", at, "stay below 1e308")
        return ast.Literal(at, float(digits))

    def _constant(self, at: Location, word: str) -> ast.Literal:
        return ast.Literal(at, _CONSTANTS[word])

    def _pair(self, at: Location, key: str | ast.Template, value: ast.Expr) -> ast.Entry:
        if isinstance(key, ast.Template):
            return ast.Entry(at, _plain(key, "a key"), value)
        is_number = key[0] in "-0123456789" and len(key) <= limits.DIGITS
        return ast.Entry(at, int(key) if is_number else key, value)

    def _loop(self, at: Location, target: Any, iterable: Any, *conditions: ast.Expr) -> ast.Loop:
        return ast.Loop(at, target, iterable, conditions)

    def _comprehension(self, at: Location, element: Any, *loops: ast.Loop) -> ast.Comprehension:
        return ast.Comprehension(at, element, loops)

    def _generator(self, at: Location, element: ast.Expr, *loops: ast.Loop) -> ast.Argument:
        return ast.Argument(at, None, ast.Comprehension(at, element, loops))


def dotted_name(expr: ast.Expr) -> ast.Name | None:
    """`a.b.c` as one name, if that is all that the expression is."""
    if isinstance(expr, ast.Field) and (owner := dotted_name(expr.owner)):
        return ast.Name(expr.at, f"{owner.name}.{expr.name}")
    return expr if isinstance(expr, ast.Name) else None


def _plain(template: ast.Template, what: str) -> str:
    for part in template.parts:
        if isinstance(part, ast.Hole):
            fix = "write it out in full; `{{` is a literal brace"
            raise error("hole-not-allowed", f"{what} cannot have a hole", part.at, fix)
    return "".join(map(str, template.parts))
