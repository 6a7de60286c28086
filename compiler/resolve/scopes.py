"""Looks names up, and matches a call's arguments to parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from attrs import define, field

from genc.compiler import ir
from genc.compiler.grammar import Module, Reference
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.modules import duplicate
from genc.dsl import syntax
from genc.dsl.diagnostics import closest, did_you_mean, error, one_of

_MOST_SUGGESTIONS = 200


@define
class Scope:
    grammar: GrammarBuilder
    module: Module
    parent: Scope | None = None
    variables: dict[str, ir.Variable] = field(factory=dict)
    depth: int = 0

    def inner(self) -> Scope:
        return Scope(self.grammar, self.module, self, {}, self.depth + 1)

    def bind(self, name: syntax.Name, has_text: bool = False) -> ir.Variable:
        if (first := self.variables.get(name.name)) and name.name != "_":
            fix = "a name keeps its value, so give this one another"
            self.grammar.diagnostics.append(duplicate(name.name, name.at, first.at, fix))
        spelling = self.grammar.spellings.setdefault(name.name, len(self.grammar.spellings))
        variable = ir.Variable(name.name, f"v{self.depth}_{spelling}", name.at, has_text)
        self.variables[name.name] = variable
        return variable

    def bind_target(self, target: syntax.Target) -> str:
        """Bind the names of a `for`, and give the Python code that unpacks into them."""
        if isinstance(target, syntax.Name):
            return self.bind(target).code
        return f"({', '.join(map(self.bind_target, target.targets))})"

    def peek(self, name: str) -> ir.Variable | ir.Symbol | None:
        if name in self.variables:
            return self.variables[name]
        return self.parent.peek(name) if self.parent else self.module.names.get(name)

    def find(self, name: syntax.Name) -> ir.Variable | ir.Symbol | None:
        """Like `peek`, and notes the use."""
        if found := self.peek(name.name):
            self.grammar.references.append(Reference(name.at, found.at))
        if isinstance(found, ir.Variable):
            found.used = True
        return found

    def report_unknown(self, name: syntax.Name, what: str, builtins: Iterable[str]) -> None:
        if self.module.broken & {name.name, "*"}:
            return
        fix = None
        if len(self.grammar.diagnostics) < _MOST_SUGGESTIONS:  # Each costs a pass over all names.
            close = closest(name.name, [*builtins, *self.module.names, *self._bound_names()])
            fix = close and did_you_mean(name.name, [close])
            if close in self.module.names:
                self.grammar.suggested.append(self.module.names[close])
        if not fix and what == "rule":
            fix = f'define it, or write `"{name.name}"` to emit the word'
        fix = fix or "define it, or bind it earlier in this alternative"
        self.grammar.report("unknown-name", f"there is no {what} `{name.name}`", name.at, fix)

    def _bound_names(self) -> list[str]:
        return [*self.variables, *(self.parent._bound_names() if self.parent else ())]


def match_arguments(
    call: syntax.Call, parameters: Mapping[str, ir.Symbol | None]
) -> list[syntax.Expr | ir.Symbol]:
    """The argument, or the default, for each parameter."""
    name, given = call.callee.name, dict[str, syntax.Expr]()
    usage = f"call it as `{name}({', '.join(parameters)})`" if parameters else f"write `{name}`"
    check_order(call)
    if len(call.arguments) > len(parameters):
        count = f"{len(parameters)} argument{'s' * (len(parameters) != 1)}"
        message = f"`{name}` takes {count}, but gets {len(call.arguments)}"
        raise error("wrong-arguments", message, call.at, usage)
    for argument, positional in zip(call.arguments, parameters, strict=False):
        keyword = argument.keyword or positional
        if keyword not in parameters:
            message = f"`{name}` has no parameter `{keyword}`"
            raise error("wrong-arguments", message, argument.at, one_of(keyword, parameters))
        if keyword in given:
            raise error("wrong-arguments", f"`{keyword}` is given twice", argument.at, usage)
        given[keyword] = argument.value
    matched = []
    for parameter, default in parameters.items():
        if not (value := given.get(parameter) or default):
            message = f"`{name}` needs an argument for `{parameter}`"
            raise error("wrong-arguments", message, call.at, usage)
        matched.append(value)
    return matched


def required_arguments(call: syntax.Call, *parameters: str) -> list[syntax.Expr]:
    """The arguments of a built-in that has no defaults."""
    matched = match_arguments(call, dict.fromkeys(parameters))
    return [argument for argument in matched if not isinstance(argument, ir.Symbol)]


def check_order(call: syntax.Call) -> None:
    keywords: set[str] = set()
    for argument in call.arguments:
        if argument.keyword in keywords:
            message = f"`{argument.keyword}` is given twice"
            raise error("wrong-arguments", message, argument.at, "remove one")
        if argument.keyword:
            keywords.add(argument.keyword)
        elif keywords:
            message = "this argument has no keyword, but follows one that has"
            raise error("wrong-arguments", message, argument.at, "move it to the front")
