"""The layout of a file and of each kind of definition."""

from typing import assert_never

from attrs import evolve

from genc.dsl import syntax as ast
from genc.dsl.formatter.expressions import ends_in_bracket
from genc.dsl.formatter.items import Items, filled
from genc.dsl.formatter.layout import INDENT, WIDTH, Break, Breaking, Doc, Part, group, reach
from genc.dsl.printing import quote

_NEW_LINE = Break(forced=True)


class Definitions(Items):
    def file(self, file: ast.File) -> Doc:
        parts: list[Part] = []
        written = 0
        for node in file.definitions:
            parts.append(self.gaps.between(written, node.at.start, _NEW_LINE, indented=True))
            parts.append(self._definition(node))
            written = node.at.end
        end = self.gaps.between(written, len(file.source.text), _NEW_LINE, indented=True)
        return group(*parts, end, indent=0)

    def _definition(self, node: ast.Definition) -> Doc:
        match node:
            case ast.Rule():
                return self._rule(node)
            case ast.Const():
                return self._equation(f"const {node.name.name}", node.value)
            case ast.Def():
                header = group(f"def {node.name.name}", self._parameters(node))
                return self._equation(header, node.value)
            case ast.Seed():
                header = f"{'fixed ' * node.fixed}seed {node.name.name} ~ "
                return group(header, self.expression(node.distribution))
            case ast.Use():
                return _use(node)
            case ast.Block():
                return self._block(node)
        assert_never(node)

    def _rule(self, node: ast.Rule) -> Doc:
        """The bars stand under the `=` if each alternative fits there, else below the name."""
        header = self._header(node)
        opening = self.first_break(self._equals_before(node.body.alternatives[0]), node.body)
        parts = self.alternatives(node.body)
        column = reach(header).width + 1
        alternatives = [reach(part) for part in parts[::2]]
        if any(extent.stopped for extent in (reach(header), reach(opening), *alternatives)) or (
            column + len("= ") + max(extent.width for extent in alternatives) > WIDTH
        ):
            body = [evolve(opening, forced=True), *filled(parts, -len("| "))]
            return group(header, " =", *body, breaking=Breaking.ALL)
        return group(header, " = ", *filled(parts, column), breaking=Breaking.ALL, indent=column)

    def _header(self, node: ast.Rule) -> Doc:
        by = ", ".join(seed.name for seed in node.by)
        parameters = self._parameters(node) if node.parameters else ""
        return group("fixed " * node.fixed, node.name.name, parameters, by and f" by {by}")

    def _parameters(self, node: ast.Rule | ast.Def) -> Doc:
        last = node.parameters[-1] if node.parameters else node.name
        end = self.gaps.code.index(")", last.at.end) + 1
        brackets = evolve(node.at, start=node.name.at.end, end=end)
        return self.listing("()", brackets, node.parameters, self._parameter)

    def _parameter(self, node: ast.Parameter) -> Doc:
        if not node.default:
            return node.name.name
        return group(f"{node.name.name}=", self.expression(node.default))

    def _equation(self, header: Doc, value: ast.Expr) -> Doc:
        opening = self.gaps.opening(self._equals_before(value), value.at.start, Break())
        doc = self.expression(value)
        fits_below = not reach(doc).stopped and INDENT + reach(doc).width <= WIDTH
        moves = (
            opening.forced
            or not ends_in_bracket(value)
            or (isinstance(value, ast.Call) and fits_below)
        )
        return group(header, " =", opening if moves else " ", doc)

    def _equals_before(self, node: ast.Node) -> int:
        return self.gaps.code.rindex("=", 0, node.at.start)

    def _block(self, node: ast.Block) -> Doc:
        header = f"{node.name} {node.kind.name}" if node.kind else node.name
        start = self.gaps.code.find("{", node.at.start, node.at.end)
        if start < 0:
            return header
        braces = evolve(node.at, start=start)
        entries = self.listing("{}", braces, node.entries, self._entry, Break(", "), padding=" ")
        return group(f"{header} ", entries)

    def _entry(self, node: ast.Entry) -> Doc:
        return group(f"{node.key} = ", self.expression(node.value))


def _use(node: ast.Use) -> str:
    alias = f" as {node.alias.name}" if node.alias else ""
    if node.kind == "std":
        return f"use std.{node.path}{alias}"
    kind = "" if node.kind == "spec" else f"{node.kind} "
    return f"use {kind}{quote(node.path)}{alias}"
