"""A spec's definitions, resolved and lowered. It is filled in even where the spec has errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from attrs import define, field, frozen

from genc.compiler import ir
from genc.compiler.resolve.modules import Module, Modules
from genc.dsl.diagnostics import Diagnostic, GencError
from genc.dsl.graphs import reachable
from genc.dsl.source import Location

Signature = dict[str, ir.Symbol | None]
"""Each parameter's name, with the constant that is its default, if it has one."""


@frozen
class Reference:
    """A use of a name, and where that name is defined or bound."""

    at: Location
    definition: Location


@frozen
class SeedDefinition:
    name: str
    fixed: bool
    arguments: dict[str, ir.Expression]
    call: Location


@define(eq=False)
class Grammar:
    modules: Modules
    signatures: dict[ir.Symbol, Signature] = field(factory=dict)
    rules: dict[ir.Symbol, ir.Rule] = field(factory=dict)
    values: dict[ir.Symbol, ir.Expression] = field(factory=dict)
    """Constants and functions."""
    seeds: dict[ir.Symbol, SeedDefinition] = field(factory=dict)
    sampled: list[ir.Symbol] = field(factory=list)
    """The rules that the experiment draws data from."""
    variables: list[ir.Variable] = field(factory=list)
    spellings: dict[str, int] = field(factory=dict)
    """A number for each name that is ever bound; emitted code holds no user's names."""
    places: list[Location] = field(factory=list)
    references: list[Reference] = field(factory=list)

    @property
    def main(self) -> Module:
        return self.modules.all[-1]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.modules.diagnostics

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Note an error in the block, and carry on after it."""
        try:
            yield
        except GencError as problem:
            self.diagnostics.extend(problem.diagnostics)

    def report(self, code: str, message: str, at: Location, fix: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(code, message, at, fix))

    def warn(self, code: str, message: str, at: Location, fix: str) -> None:
        self.diagnostics.append(Diagnostic(code, message, at, fix, severity="warning"))

    def mark(self, at: Location) -> str:
        """A comment for emitted code, saying that its next line comes from `at`."""
        self.places.append(at)
        return f"#{len(self.places) - 1}\n"

    def callees(self, rule: ir.Symbol) -> tuple[ir.Symbol, ...]:
        return self.rules[rule].callees

    def uses(self, symbol: ir.Symbol) -> tuple[ir.Symbol, ...]:
        """What a definition names directly."""
        if symbol in self.rules:
            return self.rules[symbol].callees + self.rules[symbol].uses
        if symbol in self.seeds:
            arguments = self.seeds[symbol].arguments.values()
            return tuple(used for argument in arguments for used in argument.uses)
        return self.values[symbol].uses if symbol in self.values else ()

    @cached_property
    def varying(self) -> set[ir.Symbol]:
        """Seeds and helpers, whose values may differ between draws, and functions that use one."""
        users: dict[ir.Symbol, list[ir.Symbol]] = {}
        for symbol, value in self.values.items():
            for used in value.uses if symbol.kind == "function" else ():
                users.setdefault(used, []).append(symbol)
        return set(reachable([*self.seeds, *self.modules.helpers], lambda s: users.get(s, ())))

    def is_constant(self, expression: ir.Expression) -> bool:
        return expression.is_closed and self.varying.isdisjoint(expression.uses)
