"""The layout of alternatives and of the items and statements in them."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from genc.dsl import syntax as ast
from genc.dsl.formatter.expressions import COMMA, Expressions, are_short, infix
from genc.dsl.formatter.layout import INDENT, Break, Breaking, Doc, Part, group

Step = ast.Item | ast.Let | ast.Where

# Two spaces set a guard or a statement apart from its neighbours.
_APART = Break("  ")


class Items(Expressions):
    def first_break(self, start: int, choice: ast.Choice) -> Break:
        """The break before the first alternative, after the `=` or `(` at `start`."""
        first, *others = choice.alternatives
        return self.gaps.opening(start, first.at.start, Break("", lead="| " if others else ""))

    def alternatives(self, choice: ast.Choice) -> list[Part]:
        indent = INDENT if len(choice.alternatives) > 1 else 0

        def show(node: ast.Alternative) -> Doc:
            sections = self._sections(node, tab=choice.at.start)
            return group(*sections, breaking=Breaking.ALL_UNLESS_LAID_OUT, indent=indent)

        return list(self.separated(choice.alternatives, show, infix("|")))

    def _sections(self, node: ast.Alternative, tab: int) -> Iterator[Part]:
        """The weight and guard, each statement, each run of items, and the value."""
        written: int | None = None
        if node.weight:
            more = node.guard or node.is_else or node.steps or node.value
            yield group("[", self.expression(node.weight), "] " if more else "]")
        if node.guard:
            yield group("if ", self.expression(node.guard))
            written = node.guard.at.end
        if node.is_else:
            yield "else"
            start = node.weight.at.end if node.weight else node.at.start
            written = self.gaps.code.index("else", start)
        for run in _runs(node.steps):
            if written is not None:
                yield self.gaps.between(written, run[0].at.start, _APART)
            yield group(*self.separated(run, self._step, Break()), indent=None)
            written = run[-1].at.end
        if node.value:
            if written is not None:
                yield self.gaps.between(written, node.value.at.start, Break(tab=tab))
            yield group("-> ", self.expression(node.value))

    def _step(self, node: Step) -> Doc:
        match node:
            case ast.Let():
                bindings = self.separated(node.bindings, self._binding, COMMA)
                return group("let ", *bindings, indent=len("let "))
            case ast.Where():
                return group("where ", self.expression(node.condition))
        return self._item(node)

    def _binding(self, node: ast.Draw | ast.Assign) -> Doc:
        if isinstance(node, ast.Draw):
            return group(f"{node.name.name} ~ ", self._item(node.item))
        return group(f"{node.name.name} = ", self.expression(node.value))

    def _item(self, node: ast.Item) -> Doc:
        match node:
            case ast.Template() | ast.Name() | ast.Call():
                return self.bare(node)
            case ast.Bind():
                return group(f"{node.name.name}:", self._item(node.item))
            case ast.Choice():
                return self._group(node)
            case ast.Maybe():
                return group(self._item(node.item), "?")
            case ast.Repeat():
                return self._repeat(node)
            case ast.Each():
                return self._each(node)
            case ast.Labelled(label=ast.Template()):
                return group(self._item(node.item), "@", node.label.at.text)
            case ast.Labelled():
                return group(self._item(node.item), "@(", self.bare(node.label), ")")
            case ast.Glue():
                return group(*self.separated(node.items, self._item, infix("&")))
            case ast.Shuffle():
                return group("shuffle", self.listing("()", node.at, node.items, self._item))
        assert_never(node)

    def _group(self, node: ast.Choice) -> Doc:
        opening = self.first_break(node.at.start, node)
        parts = self.alternatives(node)
        closing = self.gaps.closing(node.alternatives[-1].at.end, node.at.end, Break(""))
        return group("(", opening, *filled(parts, -len("| ")), closing, ")", breaking=Breaking.ALL)

    def _repeat(self, node: ast.Repeat) -> Doc:
        parts = [self._item(node.item), "{", self.expression(node.low)]
        if node.high:
            parts += [",", self.expression(node.high)]
        return group(*parts, "}", self._separator(node.separator))

    def _each(self, node: ast.Each) -> Doc:
        return group(
            f"for {self.target(node.target)} in ",
            self.expression(node.iterable),
            self.gap(node.iterable, node.item, Break()),
            self._item(node.item),
            self._separator(node.separator),
        )

    def _separator(self, node: ast.Item | None) -> Doc:
        return group(" sep ", self._item(node)) if node else ""


def filled(alternatives: list[Part], indent: int) -> list[Part]:
    """A lexicon fills its lines, even inside a group that takes all its breaks or none."""
    return [group(*alternatives, indent=indent)] if are_short(alternatives) else alternatives


def _runs(steps: Sequence[Step]) -> list[list[Step]]:
    """Each statement alone, and the items between statements together."""
    runs: list[list[Step]] = []
    for step in steps:
        if runs and not any(isinstance(s, ast.Let | ast.Where) for s in (runs[-1][-1], step)):
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs
