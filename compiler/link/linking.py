"""Computes the constants that fix each site's options and weights, and each seed's Gaussian."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from attrs import define, field

from genc.compiler import ir
from genc.compiler.link import gaussians, weights_block
from genc.compiler.link.expected_size import CycleFinder
from genc.compiler.loader import UnavailableError
from genc.compiler.program import Program
from genc.compiler.recursion import Cycle
from genc.compiler.resolve.checks import chain
from genc.compiler.sites import Gaussian, Matrix, Seed, Site, Weights
from genc.compiler.support import values
from genc.compiler.support.environment import Environment
from genc.compiler.support.meter import Meter
from genc.dsl import limits
from genc.dsl.diagnostics import Diagnostic, GencError, collecting, error
from genc.dsl.graphs import cycle_through, reachable
from genc.dsl.source import Location

Adjustments = Mapping[str, ir.Expression]
"""The entries of the `weights` block."""

_WEIGHT_END = re.compile(r"[^]]*]\s*")


def link(environment: Environment, start: ir.Symbol, adjustments: Adjustments) -> Program:
    linker = _Linker(environment, adjustments)
    linker.link([start])
    if linker.problems:
        raise GencError(*dict.fromkeys(linker.problems))
    if linker.is_partial:
        raise UnavailableError
    written = Weights(linker.odds, linker.slopes, linker.gaussians)
    return Program(
        environment, start, linker.site_of, linker.elements, linker.seed_of, written, linker.cycles
    )


def survey(environment: Environment, adjustments: Adjustments) -> list[Diagnostic]:
    """What linking would find wrong in any definition of the main file, as far as it can get."""
    linker = _Linker(environment, adjustments)
    linker.link(list(environment.grammar.main.definitions))
    return linker.problems


@define
class _Linker:
    environment: Environment
    adjustments: Adjustments
    site_of: dict[ir.Origin, Site] = field(factory=dict)
    elements: dict[Site, Sequence[Any]] = field(factory=dict)
    seed_of: dict[ir.Symbol, Seed] = field(factory=dict)
    odds: list[float] = field(factory=list)
    slopes: dict[str, Matrix] = field(factory=dict)
    gaussians: list[Gaussian] = field(factory=list)
    cycles: list[Cycle] = field(factory=list)
    problems: list[Diagnostic] = field(factory=list)
    is_partial: bool = False

    def link(self, roots: Sequence[ir.Symbol]) -> None:
        grammar = self.environment.grammar
        needed = set(reachable(roots, grammar.uses))
        for symbol in filter(needed.__contains__, [*grammar.modules.helpers, *grammar.values]):
            with self._carrying_on():
                self.environment.define([symbol])
        for symbol in filter(needed.__contains__, grammar.seeds):
            with self._carrying_on():
                self._seed(symbol)
        rules = [rule for symbol, rule in grammar.rules.items() if symbol in needed]
        for rule in rules:
            self._rule(rule)
        self.cycles += CycleFinder(self.site_of, self.elements, self._known).cycles(rules)
        for cycle in self.cycles:
            self._check_size(cycle)

    def _rule(self, rule: ir.Rule) -> None:
        """Arguments that a guard may keep from being used are checked only when they are used."""
        guarded: set[ir.Part] = set()
        for part in ir.walk(rule.body):
            if isinstance(part, ir.Choice) and part.is_guarded:
                bodies = (a.body for a in part.alternatives if a.guard or a.is_else)
                guarded.update(inner for body in bodies for inner in ir.walk(body))
            can_wait = part in guarded and isinstance(part, ir.Between | ir.Pick)
            if isinstance(part, ir.Choice | ir.Between | ir.Pick | ir.Repeat):
                with self._carrying_on(), suppress(GencError) if can_wait else nullcontext():
                    self._part(part)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            with collecting(self.problems):
                yield
        except UnavailableError:
            self.is_partial = True

    def _is_constant(self, *expressions: ir.Expression) -> bool:
        return all(map(self.environment.grammar.is_constant, expressions))

    def _known(self, expression: ir.Expression) -> Any:
        with suppress(GencError, UnavailableError):
            return self.environment.value(expression) if self._is_constant(expression) else None

    def _seed(self, symbol: ir.Symbol) -> None:
        definition, value = self.environment.grammar.seeds[symbol], self.environment.value
        arguments = {name: value(argument) for name, argument in definition.arguments.items()}
        with values.blaming(definition.call):
            gaussian = gaussians.gaussian(arguments)
        size, offset = len(gaussian.mean), sum(seed.size for seed in self.seed_of.values())
        if adjustment := self.adjustments.get(definition.name):
            with values.blaming(adjustment.at):
                gaussian = gaussians.gaussian(value(adjustment, values.record) | {"size": size})
        scalar, is_learnt = gaussians.is_scalar(arguments), not definition.fixed
        self.seed_of[symbol] = Seed(definition.name, symbol.at, offset, size, scalar, is_learnt)
        self.gaussians.append(gaussian)

    def _part(self, part: ir.Choice | ir.Between | ir.Pick | ir.Repeat) -> None:
        match part:
            case ir.Choice():
                self._choice(part)
            case ir.Between() if self._is_constant(part.low, part.high):
                self._between(part)
            case ir.Pick() if self._is_constant(part.options):
                self._over(part.origin, self.environment.value(part.options, values.options))
            case ir.Repeat(count=ir.Constant(count)):
                with values.blaming(part.at):
                    values.times(count)
            case ir.Repeat(count=ir.Compute(count)) if self._is_constant(count):
                self.environment.value(count, values.times)

    def _between(self, between: ir.Between) -> None:
        low, high = map(self.environment.value, (between.low, between.high))
        with values.blaming(between.origin.at):
            outcomes = values.outcomes(low, high)
            if between.origin.kind == "repeat":
                values.times(low)
                values.times(high)
        if high - low < limits.LEARNT_RANGE:
            self._over(between.origin, outcomes)

    def _over(self, origin: ir.Origin, elements: Sequence[Any]) -> None:
        meter = Meter()
        with values.blaming(origin.at):
            options = [values.text_of(meter, element) for element in elements]
        site = self._site(origin, options, [1.0] * len(elements))
        self.elements[site] = elements

    def _choice(self, choice: ir.Choice) -> None:
        if choice.origin.kind == "optional":
            self._site(choice.origin, ["absent", "present"], [1.0, 1.0])
            return
        odds, weighed = [], choice.is_guarded
        for alternative in choice.alternatives:
            odds.append(1.0)
            if alternative.weight and self._is_constant(alternative.weight):
                with self._carrying_on():
                    odds[-1] = self.environment.value(alternative.weight, values.weight)
            elif alternative.weight:
                weighed = True
            if alternative.weight and alternative.weight.is_broken:
                raise UnavailableError
        places = [alternative.at for alternative in choice.alternatives]
        options = [_unweighted(alternative) for alternative in choice.alternatives]
        self._site(choice.origin, options, odds, places, weighed)

    def _site(
        self,
        origin: ir.Origin,
        options: Sequence[str],
        odds: list[float],
        places: Sequence[Location] = (),
        weighed: bool = False,
    ) -> Site:
        seeds = [self.seed_of[symbol] for symbol in origin.by if symbol in self.seed_of]
        by = tuple(seed.offset + i for seed in seeds for i in range(seed.size))
        site = Site(
            origin.name,
            origin.position,
            origin.kind,
            origin.at,
            offset=len(self.odds),
            options=options,
            places=places,
            learnt=not origin.fixed and len(options) > 1,
            weighed=weighed,
            by=by,
        )
        if factors := self.adjustments.get(site.name):
            odds = self.environment.value(factors, partial(_adjusted, site, odds))
        if not any(odds):
            raise error("bad-weight", "every weight here is 0", origin.at, "make one positive")
        if by:
            self.slopes[site.name] = self._slopes(site)
        self.site_of[origin] = site
        self.odds += odds
        return site

    def _slopes(self, site: Site) -> Matrix:
        flat = [0.0] * len(site.by)
        if not (entry := self.adjustments.get(name := site.name + weights_block.SLOPES)):
            return [flat] * site.size
        rows = self.environment.value(entry, lambda rows: weights_block.by_option(rows, site, flat))
        with values.blaming(entry.at):
            return gaussians.matrix(rows, site.size, len(site.by), name)

    def _check_size(self, cycle: Cycle) -> None:
        places = {rule.at for rule in cycle.rules}
        diagnostics = self.environment.grammar.diagnostics
        is_reported = any(d.code == "never-finishes" and d.at in places for d in diagnostics)
        if not is_reported and not cycle.is_finite(self.odds):
            first = cycle.rules[0]
            message = "the expected size of an example is infinite: "
            message += chain(cycle_through(first, cycle.callees))
            fix = 'give more weight to the alternatives that do not recurse, as in `[3] "x"`'
            self.problems.append(Diagnostic("infinite-size", message, first.at, fix))


def _adjusted(site: Site, odds: Sequence[float], entry: Any) -> list[float]:
    factors = map(values.weight, weights_block.by_option(entry, site, 1))
    return [values.weight(written * factor) for written, factor in zip(odds, factors, strict=True)]


def _unweighted(alternative: ir.Alternative) -> str:
    """An alternative's source on one line, without the weights in it, which tuning rewrites."""
    groups = (part for part in ir.walk(alternative.body) if isinstance(part, ir.Choice))
    inside = (inner for group in groups for inner in group.alternatives)
    weighted = [(a.at.start, a.weight.at.end) for a in (alternative, *inside) if a.weight]
    text, position, parts = alternative.at.source.text, alternative.at.start, []
    for start, end in sorted(weighted):
        parts.append(text[position:start])
        position = _WEIGHT_END.match(text, end).end()  # type: ignore[union-attr]
    return " ".join("".join([*parts, text[position : alternative.at.end]]).split())
