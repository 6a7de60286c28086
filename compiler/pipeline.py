"""The compiler's stages, in order.

source -> parse -> resolve and lower -> plan -> check    `Compiled`, once for a spec
       -> link                                           `Program`, for each set of real examples
       -> emit                                           `Emitted`, once for each kind of sampler
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import field, frozen

from genc.compiler import ir
from genc.compiler.grammar import Grammar
from genc.compiler.link.linking import link, survey
from genc.compiler.link.weights_block import read_adjustments
from genc.compiler.loader import Loader, UnavailableError
from genc.compiler.plans.overrides import override_constants, read_overrides
from genc.compiler.plans.plan import Plan
from genc.compiler.plans.planning import read_plan
from genc.compiler.program import Program
from genc.compiler.resolve.checks import check
from genc.compiler.resolve.definitions import resolve
from genc.compiler.support.environment import Environment, Real
from genc.dsl import syntax
from genc.dsl.diagnostics import Diagnostic, GencError, closest, did_you_mean, error, in_order
from genc.dsl.parser import parse_what_parses
from genc.dsl.source import Location, Source, locate


@frozen(eq=False)
class Compiled:
    """An analysed spec.

    It pickles whole, so a worker process links it without analysing it again. Its paths start
    from `source.base`, whatever the working folder is by then, so no worker needs `chdir`.
    """

    source: Source
    overrides: tuple[str, ...]
    grammar: Grammar = field(repr=False)
    plan: Plan = field(repr=False)
    settings: Mapping[str, syntax.Entry] = field(repr=False)
    """Every override in force, those of the spec's `set` block included."""
    adjustments: Mapping[str, ir.Expression] = field(repr=False)

    @property
    def path(self) -> Path:
        return locate(Path(self.source.name), self.source.base)

    @property
    def folder(self) -> Path:
        """Where the main file's paths start."""
        return self.grammar.main.located_folder

    @property
    def warnings(self) -> list[Diagnostic]:
        return [d for d in in_order(self.grammar.diagnostics) if d.severity == "warning"]

    def survey(self, real: Real | None = None) -> list[Diagnostic]:
        """Every diagnostic so far, and those that linking can find in spite of them."""
        environment = Environment(self.grammar, real or _unavailable)
        return in_order([*self.grammar.diagnostics, *survey(environment, self.adjustments)])

    def link(self, real: Real, rule: str = "start") -> Program:
        """`real` gives the training examples; it is called only if the rule needs them."""
        return link(Environment(self.grammar, real), self.start(rule), self.adjustments)

    def start(self, name: str = "start") -> ir.Symbol:
        rules = {name: s for name, s in self.grammar.main.names.items() if s.kind == "rule"}
        if name not in rules:
            fix = did_you_mean(name, rules) or 'sampling starts at a rule: `start = "hello"`'
            at = Location(self.source, 0, 0)
            if name == "start" and (close := closest(name, rules)):
                at = rules[close].at
                fix = "rename this rule to `start`"
            raise error("no-start", f"there is no rule `{name}`", at, fix)
        if self.grammar.signatures[rules[name]]:
            message = f"sampling cannot start at `{name}`, which has parameters"
            raise error("no-start", message, rules[name].at, "call it from a rule that has none")
        return rules[name]


def analyse(source: Source, loader: Loader, overrides: Sequence[str] = ()) -> Compiled:
    """Go as far as the spec's mistakes allow. They are left in `grammar.diagnostics`."""
    builder = resolve(parse_what_parses(source), loader)
    settings = read_overrides(overrides, builder)
    override_constants(settings, builder)
    plan = read_plan(builder, settings)
    adjustments = read_adjustments(builder)
    check(builder)
    return Compiled(source, tuple(overrides), builder.view(), plan, settings, adjustments)


def compile_spec(source: Source, loader: Loader, overrides: Sequence[str] = ()) -> Compiled:
    compiled = analyse(source, loader, overrides)
    if compiled.grammar.has_errors:
        raise GencError(*(d for d in compiled.survey() if d.severity == "error"))
    return compiled


def _unavailable() -> Any:
    raise UnavailableError
