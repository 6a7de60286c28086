"""A grammar while it is being built. Only the stages before linking can change it."""

from contextlib import AbstractContextManager

from attrs import define, field

from genc.compiler import ir
from genc.compiler.grammar import Grammar, Module, Modules, Reference, SeedDefinition, Signature
from genc.compiler.resolve.modules import ModuleReader
from genc.dsl.diagnostics import Diagnostic, collecting
from genc.dsl.source import Location


@define(eq=False)
class GrammarBuilder:
    modules: ModuleReader
    signatures: dict[ir.Symbol, Signature] = field(factory=dict)
    rules: dict[ir.Symbol, ir.Rule] = field(factory=dict)
    values: dict[ir.Symbol, ir.Expression] = field(factory=dict)
    seeds: dict[ir.Symbol, SeedDefinition] = field(factory=dict)
    spellings: dict[str, int] = field(factory=dict)
    places: list[Location] = field(factory=list)
    references: list[Reference] = field(factory=list)
    variables: list[ir.Variable] = field(factory=list)
    sampled: list[ir.Symbol] = field(factory=list)
    """The rules that the experiment draws data from."""
    suggested: list[ir.Symbol] = field(factory=list)
    """What unknown names are likely slips for."""

    def view(self) -> Grammar:
        """The grammar, to read. It shows later additions too."""
        return Grammar(
            Modules(self.modules.loader, self.modules.all, self.modules.helpers),
            self.signatures,
            self.rules,
            self.values,
            self.seeds,
            self.spellings,
            self.places,
            self.references,
            self.diagnostics,
        )

    @property
    def main(self) -> Module:
        return self.modules.all[-1]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.modules.diagnostics

    def reporting(self) -> AbstractContextManager[None]:
        return collecting(self.diagnostics)

    def report(self, code: str, message: str, at: Location, fix: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(code, message, at, fix))

    def warn(self, code: str, message: str, at: Location, fix: str) -> None:
        self.diagnostics.append(Diagnostic(code, message, at, fix, severity="warning"))

    def mark(self, at: Location) -> str:
        """A comment for emitted code, saying that its next line comes from `at`."""
        return ir.mark(at, self.places)
