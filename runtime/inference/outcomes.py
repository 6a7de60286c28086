"""Lists every outcome of a small piece of a grammar, by running the sampler on each in turn."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod
from pathlib import Path

from attrs import evolve

from genc.compiler import ir
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.graphs import components, is_cycle
from genc.dsl.source import Location
from genc.runtime.inference.bindings import expressions
from genc.runtime.inference.parts import Draw, Draws
from genc.runtime.sampling.sampler import Sampler

MOST_OUTCOMES = 20_000
"""Unless a single site decides them all."""


def outcomes_of(program: Program, node: ir.Node, at: Location) -> dict[str, list[Draws]] | None:
    """Each text of a node without free names, with its traces; None if they cannot be listed."""
    if not (alone := _alone(program, node, at)):
        return None
    sampler, odometer = Sampler(alone), _Odometer()
    ways: dict[str, list[Draws]] = {}
    while True:
        example = sampler.draw_with(odometer)
        if odometer.is_too_wide:
            return None
        draws = tuple(step for step in example.trace if isinstance(step, Draw))
        ways.setdefault(example.text, []).append(draws)
        if not odometer.turn():
            return ways


def is_tilted(program: Program, origin: ir.Origin) -> bool:
    """Whether a seed changes a site's weights."""
    site = program.site_of.get(origin)
    return bool(site and site.by and any(map(any, program.written.slopes[site.name])))


def is_rewritten(part: ir.Part) -> bool:
    """Whether it is the mark by which `std.neural` hands text to a language model."""
    match part:
        case ir.Labelled(label=ir.Expression(at=at)):
            return Path(at.source.name).match("std/neural.gen")
    return False


def _alone(program: Program, node: ir.Node, at: Location) -> Program | None:
    """A program that draws the node, if its choices alone decide its text and they must end."""
    symbol = ir.Symbol("rule", "outcome", "outcome", at)
    inside = list(ir.walk(node))
    callees = tuple(dict.fromkeys(part.rule for part in inside if isinstance(part, ir.Call)))
    uses = tuple(used for part in inside for found in expressions(part) for used in found.uses)
    rules = {**program.grammar.rules, symbol: ir.Rule(symbol, (), node, callees, uses)}
    groups = components([symbol], lambda rule: rules[rule].callees)
    if any(is_cycle(group, lambda rule: rules[rule].callees) for group in groups):
        return None
    parts = [part for (rule,) in groups for part in ir.walk(rules[rule].body)]
    if not all(_is_listable(program, part) for part in parts):
        return None
    environment = program.environment.fork()
    environment.grammar = evolve(program.grammar, rules=rules)
    origins = (part.origin for part in parts if isinstance(part, ir.Choice | ir.Between | ir.Pick))
    site_of = {o: evolve(program.site_of[o], by=()) for o in origins if o in program.site_of}
    elements = {
        site: program.elements[program.site_of[origin]]
        for origin, site in site_of.items()
        if program.site_of[origin] in program.elements
    }
    return Program(environment, symbol, site_of, elements, {}, program.written, ())


def _is_listable(program: Program, part: ir.Part) -> bool:
    if isinstance(part, ir.Choice | ir.Between | ir.Pick) and is_tilted(program, part.origin):
        return False
    is_steady = all(program.grammar.varying.isdisjoint(found.uses) for found in expressions(part))
    return is_steady and not isinstance(part, ir.Where) and not is_rewritten(part)


class _Odometer:
    """A source of chance that goes through every sequence of choices, in order."""

    def __init__(self) -> None:
        self._digits: list[int] = []
        self._sizes: list[int] = []
        self._is_all_sites = True

    @property
    def is_too_wide(self) -> bool:
        """If this never holds, each outcome is at least 1 / MOST_OUTCOMES of the whole."""
        is_one_site = self._is_all_sites and sum(size > 1 for size in self._sizes) == 1
        return not is_one_site and prod(self._sizes) > MOST_OUTCOMES

    def turn(self) -> bool:
        """Go on to the next sequence, if there is one."""
        while self._digits and self._digits[-1] + 1 == self._sizes[len(self._digits) - 1]:
            self._digits.pop()
        if self._digits:
            self._digits[-1] += 1
        self._sizes, self._is_all_sites = [], True
        return bool(self._digits)

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        possible = [option for option, odd in enumerate(odds) if odd]
        return map(possible.__getitem__, iter(partial(self._digit, len(possible)), None))

    def below(self, count: int) -> int:
        self._is_all_sites &= count <= MOST_OUTCOMES
        return self._digit(count)

    def normal(self) -> float:
        raise NotImplementedError("what has a seed is never listed")

    def _digit(self, size: int) -> int:
        if len(self._digits) == len(self._sizes):
            self._digits.append(0)
        self._sizes.append(size)
        return self._digits[len(self._sizes) - 1]
