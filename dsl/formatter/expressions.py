"""The layout of expressions. Strings, numbers and round brackets stay as they were written."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, assert_never

from attrs import evolve, frozen

from genc.dsl import syntax as ast
from genc.dsl.formatter.gaps import Gaps
from genc.dsl.formatter.layout import Break, Breaking, Doc, Part, group, reach
from genc.dsl.source import Location

N = TypeVar("N", bound=ast.Node)

COMMA = Break(", ", end=",")
_KEY = re.compile(r'"(?:\\.|[^"])*"|[-\w]+')
_SHORT = 30


@frozen
class Expressions:
    gaps: Gaps

    def expression(self, node: ast.Expr) -> Doc:
        doc = self.bare(node)
        return group("(", doc, ")") if self.gaps.is_bracketed(node.at) else doc

    def bare(self, node: ast.Expr) -> Doc:
        """An expression without the round brackets that may stand around it."""
        match node:
            case ast.Literal() | ast.Template():
                return node.at.text
            case ast.Name():
                return node.name
            case ast.Call():
                return self._call(node)
            case ast.ListOf():
                return self.listing("[]", node.at, node.elements, self.expression)
            case ast.TupleOf(elements=[only]):
                return group("(", self.expression(only), ",)")
            case ast.TupleOf():
                return self.listing("()", node.at, node.elements, self.expression)
            case ast.Record():
                return self.listing("{}", node.at, node.entries, self._pair)
            case ast.Unary():
                operator = "not " if node.operator == "not" else node.operator
                return group(operator, self.expression(node.operand))
            case ast.Operation():
                return self._operation(node)
            case ast.Conditional():
                return group(
                    *self._branches(node), breaking=Breaking.ALL_UNLESS_LAID_OUT, indent=None
                )
            case ast.Field():
                return group(self.expression(node.owner), f".{node.name}")
            case ast.Index():
                return group(self.expression(node.owner), "[", self.expression(node.index), "]")
            case ast.Slice():
                return self._slice(node)
            case ast.Comprehension():
                return self._comprehension("[]", node.at, node)
        assert_never(node)

    def listing(
        self,
        brackets: str,
        at: Location,
        nodes: Sequence[N],
        show: Callable[[N], Doc],
        separator: Break = COMMA,
        padding: str = "",
    ) -> Doc:
        """Nodes in brackets, which span `at`."""
        start, end = at.start, at.end
        if not nodes:
            closing = self.gaps.closing(start, end, Break(""))
            return group(brackets[0], closing, brackets[1]) if closing.forced else brackets
        opening = self.gaps.opening(start, nodes[0].at.start, Break(padding))
        parts = list(self.separated(nodes, show, separator))
        last = Break(padding, end="" if brackets == "()" else separator.end)
        closing = self.gaps.closing(nodes[-1].at.end, end, last)
        breaking = Breaking.NEEDED if are_short(parts) else Breaking.ALL_UNLESS_LAID_OUT
        inside = group(*parts, breaking=breaking, indent=0)
        return group(brackets[0], opening, inside, closing, brackets[1], breaking=Breaking.ALL)

    def separated(
        self, nodes: Sequence[N], show: Callable[[N], Doc], separator: Break
    ) -> Iterator[Part]:
        for index, node in enumerate(nodes):
            if index:
                yield self.gap(nodes[index - 1], node, separator)
            yield show(node)

    def gap(self, before: ast.Node, after: ast.Node, plain: Break) -> Break:
        return self.gaps.between(before.at.end, after.at.start, plain)

    def target(self, node: ast.Target, nested: bool = False) -> str:
        if isinstance(node, ast.Name):
            return node.name
        names = ", ".join(self.target(target, nested=True) for target in node.targets)
        return f"({names})" if nested else names

    def _call(self, node: ast.Call) -> Doc:
        name, at = node.callee.name, evolve(node.at, start=node.callee.at.end)
        match node.arguments:
            case [ast.Argument(keyword=None, value=ast.Comprehension() as value)] if (
                value.at.end == value.loops[-1].at.end
            ):
                return group(name, self._comprehension("()", at, value))
            case [ast.Argument(keyword=None, value=value)] if ends_in_bracket(value):
                return group(name, "(", self.bare(value), ")")
        show = self.bare if len(node.arguments) == 1 else self.expression

        def argument(node: ast.Argument) -> Doc:
            return group(f"{node.keyword}=" if node.keyword else "", show(node.value))

        return group(name, self.listing("()", at, node.arguments, argument))

    def _pair(self, node: ast.Entry) -> Doc:
        key = _KEY.findall(self.gaps.code, node.at.start, node.value.at.start)[0]
        return group(f"{key}: ", self.expression(node.value))

    def _operation(self, node: ast.Operation) -> Doc:
        parts: list[Part] = [self.expression(node.operands[0])]
        pairs = zip(node.operands, node.operators, node.operands[1:], strict=False)
        for left, operator, right in pairs:
            parts += [self.gap(left, right, infix(operator)), self.expression(right)]
        return group(*parts)

    def _branches(self, node: ast.Conditional) -> Iterator[Part]:
        """`a if p`, `else b if q`, `else c`: a chain breaks before each `else`."""
        yield group(
            self.expression(node.then),
            self.gap(node.then, node.condition, infix("if")),
            self.expression(node.condition),
        )
        rest = node.otherwise
        yield self.gap(node.condition, rest, infix("else"))
        if isinstance(rest, ast.Conditional) and not self.gaps.is_bracketed(rest.at):
            yield from self._branches(rest)
        else:
            yield self.expression(rest)

    def _slice(self, node: ast.Slice) -> Doc:
        owner = self.expression(node.owner)
        start, stop, step = (
            self.expression(bound) if bound else "" for bound in (node.start, node.stop, node.step)
        )
        return group(owner, "[", start, ":", stop, ":" if step else "", step, "]")

    def _comprehension(self, brackets: str, at: Location, node: ast.Comprehension) -> Doc:
        opening = self.gaps.opening(at.start, node.element.at.start, Break(""))
        inside = group(*self._clauses(node), breaking=Breaking.ALL_UNLESS_LAID_OUT, indent=0)
        closing = self.gaps.closing(node.loops[-1].at.end, at.end, Break(""))
        return group(brackets[0], opening, inside, closing, brackets[1], breaking=Breaking.ALL)

    def _clauses(self, node: ast.Comprehension) -> Iterator[Part]:
        last = node.element
        yield self.expression(last)
        for loop in node.loops:
            yield self.gap(last, loop, Break())
            yield group(f"for {self.target(loop.target)} in ", self.expression(loop.iterable))
            last = loop.iterable
            for condition in loop.conditions:
                yield self.gap(last, condition, infix("if"))
                yield self.expression(last := condition)


def infix(operator: str) -> Break:
    return Break(f" {operator} ", lead=f"{operator} ")


def ends_in_bracket(node: ast.Expr) -> bool:
    """Such a value may start on a crowded line, because it can break inside its brackets."""
    return isinstance(node, ast.ListOf | ast.TupleOf | ast.Record | ast.Comprehension | ast.Call)


def are_short(parts: Sequence[Part]) -> bool:
    """Whether these are like the words of a lexicon, which read best many to a line."""
    return all(
        isinstance(part, Break) or (isinstance(part, str) and reach(part).width <= _SHORT)
        for part in parts
    )
