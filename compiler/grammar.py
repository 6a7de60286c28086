"""A spec's definitions, resolved and lowered. It is filled in even where the spec has errors."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from attrs import field, frozen

from genc.compiler import ir
from genc.compiler.loader import Loader
from genc.dsl import syntax
from genc.dsl.diagnostics import Diagnostic
from genc.dsl.graphs import reachable
from genc.dsl.source import Location, locate

Named = syntax.Rule | syntax.Const | syntax.Def | syntax.Seed
Signature = dict[str, ir.Symbol | None]
"""Each parameter's name, with the constant that is its default, if it has one."""


@frozen(eq=False)
class Module:
    file: syntax.File
    folder: Path
    prefix: str
    """What the names of its sites and seeds start with: nothing in the main file."""
    broken: set[str]
    """Names whose definitions have errors. `*` if a whole file failed, so any name may be."""
    definitions: dict[ir.Symbol, Named] = field(factory=dict)
    names: dict[str, ir.Symbol] = field(factory=dict)

    @property
    def located_folder(self) -> Path:
        """The way to `folder` from the current working folder."""
        return locate(self.folder, self.file.source.base)

    @property
    def blocks(self) -> list[syntax.Block]:
        return [block for block in self.file.definitions if isinstance(block, syntax.Block)]


@frozen
class Modules:
    """Every file of a spec, each after those that it uses."""

    loader: Loader
    all: Sequence[Module]
    helpers: Mapping[ir.Symbol, Path]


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


@frozen(eq=False)
class Grammar:
    modules: Modules
    signatures: Mapping[ir.Symbol, Signature]
    rules: Mapping[ir.Symbol, ir.Rule]
    values: Mapping[ir.Symbol, ir.Expression]
    """Constants and functions."""
    seeds: Mapping[ir.Symbol, SeedDefinition]
    spellings: Mapping[str, int]
    """A number for each name that is ever bound; emitted code holds no user's names."""
    places: Sequence[Location]
    """What the marks in the code of its expressions stand for."""
    references: Sequence[Reference]
    diagnostics: Sequence[Diagnostic]

    @property
    def main(self) -> Module:
        return self.modules.all[-1]

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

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
