"""A grammar linked to its data: all that is needed to draw examples and to learn."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from genc.compiler import ir
from genc.compiler.grammar import Grammar
from genc.compiler.recursion import Cycle
from genc.compiler.sites import Seed, Site, Weights
from genc.compiler.support.environment import Environment


@frozen(eq=False)
class Program:
    environment: Environment = field(repr=False)
    start: ir.Symbol
    site_of: Mapping[ir.Origin, Site] = field(repr=False)
    """An origin that is not here draws uniformly, from arguments that vary."""
    elements: Mapping[Site, Sequence[Any]] = field(repr=False)
    """The value of each option of a `between`, a repeat or a `pick`."""
    seed_of: Mapping[ir.Symbol, Seed] = field(repr=False)
    written: Weights = field(repr=False)
    cycles: Sequence[Cycle] = field(repr=False)
    sites: Sequence[Site] = field(init=False, repr=False)
    seeds: Sequence[Seed] = field(init=False, repr=False)

    @sites.default
    def _sites(self) -> Sequence[Site]:
        return tuple(self.site_of.values())

    @seeds.default
    def _seeds(self) -> Sequence[Seed]:
        return tuple(self.seed_of.values())

    @property
    def grammar(self) -> Grammar:
        return self.environment.grammar

    def is_finite(self, weights: Weights) -> bool:
        """Whether the expected size of an example is finite under these weights."""
        return all(cycle.is_finite(weights.odds) for cycle in self.cycles)
