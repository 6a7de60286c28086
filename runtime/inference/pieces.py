"""Runs a piece of a grammar on its own, with the sampler, so that its meaning is written once."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

from attrs import evolve

from genc.compiler import ir
from genc.compiler.example import Traced
from genc.compiler.program import Program
from genc.compiler.sites import Gaussian, Site
from genc.dsl.diagnostics import GencError
from genc.dsl.graphs import components, is_cycle, reachable
from genc.dsl.source import Location
from genc.runtime.inference.bindings import expressions
from genc.runtime.sampling.sampler import Sampler


class Piece:
    """A node without free names, whose choices and seeds alone decide its text, and which ends."""

    def __init__(self, program: Program, parts: Sequence[ir.Part], coordinates: set[int]) -> None:
        self.sampler = Sampler(program)
        self.coordinates = tuple(sorted(coordinates))
        """Those of the seeds that it reads."""
        self.has_choices = any(isinstance(part, _CHOOSING) for part in parts)
        self._given = _GivenSeeds()

    def at(self, seeds: Sequence[float]) -> Traced | None:
        """Its first outcome under these values of all seeds; None if drawing it fails there."""
        self._given.values = iter(seeds)
        try:
            return self.sampler.draw_with(self._given)
        except GencError:
            return None


_CHOOSING = ir.Choice | ir.Between | ir.Pick | ir.Shuffle


def piece_of(program: Program, node: ir.Node, at: Location) -> Piece | None:
    symbol = ir.Symbol("rule", "outcome", "outcome", at)
    inside = list(ir.walk(node))
    callees = tuple(dict.fromkeys(part.rule for part in inside if isinstance(part, ir.Call)))
    uses = tuple(used for part in inside for found in expressions(part) for used in found.uses)
    rules = {**program.grammar.rules, symbol: ir.Rule(symbol, (), node, callees, uses)}
    groups = components([symbol], lambda rule: rules[rule].callees)
    if any(is_cycle(group, lambda rule: rules[rule].callees) for group in groups):
        return None
    parts = [part for (rule,) in groups for part in ir.walk(rules[rule].body)]
    computed = _with_functions(program, [found for part in parts for found in expressions(part)])
    runs_python = any(used.kind == "helper" for found in computed for used in found.uses)
    if runs_python or any(isinstance(part, ir.Where) or is_rewritten(part) for part in parts):
        return None
    coordinates = {coordinate for found in computed for coordinate in _read(program, found)}
    alone = _alone(program, symbol, rules, parts)
    return Piece(alone if coordinates else evolve(alone, seed_of={}), parts, coordinates)


def is_rewritten(part: ir.Part) -> bool:
    """Whether it is the mark by which `std.neural` hands text to a language model."""
    match part:
        case ir.Labelled(label=ir.Expression(at=at)):
            return Path(at.source.name).match("std/neural.gen")
    return False


def _alone(
    program: Program, start: ir.Symbol, rules: dict[ir.Symbol, ir.Rule], parts: Sequence[ir.Part]
) -> Program:
    """Its seeds are standard normal, so that they are exactly the noise that it is given."""
    environment = program.environment.fork()
    environment.grammar = evolve(program.grammar, rules=rules)
    origins = (part.origin for part in parts if isinstance(part, ir.Choice | ir.Between | ir.Pick))
    site_of = {o: evolve(program.site_of[o], by=()) for o in origins if o in program.site_of}
    elements = {
        site: program.elements[program.site_of[origin]]
        for origin, site in site_of.items()
        if program.site_of[origin] in program.elements
    }
    written = evolve(program.written, gaussians=[_standard(seed.size) for seed in program.seeds])
    return Program(environment, start, site_of, elements, program.seed_of, written, ())


def _standard(size: int) -> Gaussian:
    return Gaussian([0.0] * size, [[float(i == j) for j in range(size)] for i in range(size)])


def _with_functions(program: Program, found: list[ir.Expression]) -> list[ir.Expression]:
    """The expressions, and the bodies of the functions that they call and whose results vary."""
    grammar = program.grammar

    def called(expression: ir.Expression) -> Iterator[ir.Expression]:
        varying = (used for used in expression.uses if used in grammar.varying)
        return (grammar.values[used] for used in varying if used.kind == "function")

    return reachable(found, called)


def _read(program: Program, expression: ir.Expression) -> Iterator[int]:
    """Of a seed, `style[1]` reads one coordinate, and any other mention reads all."""
    for symbol in expression.uses:
        if seed := program.seed_of.get(symbol):
            coordinates = range(seed.offset, seed.offset + seed.size)
            mention = rf"\b{symbol.code}\b(?:\[(\d+)\])?"
            for index in re.findall(mention, expression.code):
                yield from coordinates[int(index) : int(index) + 1] if index else coordinates


class _GivenSeeds:
    """A source of chance that takes the first option of each choice."""

    values: Iterator[float]

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        return repeat(next(option for option, odd in enumerate(odds) if odd))

    def below(self, count: int) -> int:
        return 0

    def normal(self) -> float:
        return next(self.values)
