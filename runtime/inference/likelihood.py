"""Inside-outside: the probability of parsed texts, and what was drawn to make them.

Forests are laid out once, in levels that each rest on lower ones, so that a pass over a whole
corpus is a few array operations for each level.
"""

from array import array
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from attrs import frozen

from genc.compiler.program import Program
from genc.dsl.graphs import components
from genc.runtime.inference.chances import Chances, Floats, Indexes
from genc.runtime.inference.chart import Node, below
from genc.runtime.inference.parts import Draws

_CERTAIN = 0
"""The number of a node whose probability is 1, which stands in for a missing one."""
_PRECISION = 1e-14
_MOST_SWEEPS = 100_000


@frozen(eq=False)
class _Level:
    """Edges, grouped by the node that they reach."""

    edges: slice
    nodes: Indexes
    firsts: Indexes
    sweeps: int
    """Empty items can let a node rest on itself. Its sum is then a series, taken to convergence."""


class Likelihood:
    """Exact under any odds that are 0 wherever the written ones are."""

    def __init__(self, program: Program, forests: Iterable[Node]) -> None:
        layout = _Layout()
        self._roots = np.array([layout.add(root) for root in forests], np.intp)
        self._size = layout.size
        self._bundles = len(layout.bundles)
        self.chances = Chances(program, list(layout.bundles))
        edges = np.array(layout.edges, np.intp).reshape(-1, 5)
        edges = edges[np.argsort(edges[:, 0], kind="stable")]
        levels, self._node, self._earlier, self._bundle, self._inner = edges.T.copy()
        starts = _starts(levels).tolist()
        self._levels = [
            self._level(slice(start, end), levels[start] in layout.cyclic)
            for start, end in pairwise([*starts, len(levels)])
        ]

    def log_probabilities(self, odds: Floats) -> Floats:
        """Of each text, summed over all its derivations."""
        return self._inside(self.chances.of_bundles(odds))[self._roots]

    def expected_tickets(self, odds: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """The texts' log-probabilities, and the draws expected in `counts` copies of each."""
        bundles = self.chances.of_bundles(odds)
        inside = self._inside(bundles)
        with np.errstate(invalid="ignore"):
            shares = np.exp(self._scores(slice(None), bundles, inside) - inside[self._node])
        uses = self._outside(np.nan_to_num(shares), counts)
        used = np.bincount(self._bundle, uses, self._bundles).astype(float)
        return inside[self._roots], self.chances.tickets_in(used)

    def gradient(self, odds: Floats, counts: Floats) -> Floats:
        """Of `counts @ log_probabilities(odds)`, with respect to the logarithms of the odds."""
        drawn, expected = self.chances.tally(self.expected_tickets(odds, counts)[1], odds)
        return drawn - expected

    def _level(self, edges: slice, is_cyclic: bool) -> _Level:
        firsts = _starts(self._node[edges])
        return _Level(edges, self._node[edges][firsts], firsts, _MOST_SWEEPS if is_cyclic else 1)

    def _scores(self, edges: slice, bundles: Floats, inside: Floats) -> Floats:
        parts = inside[self._earlier[edges]] + inside[self._inner[edges]]
        return bundles[self._bundle[edges]] + parts

    def _inside(self, bundles: Floats) -> Floats:
        """For each node, the log-probability that its part makes its text."""
        inside = np.full(self._size, -np.inf)
        inside[_CERTAIN] = 0
        for level in self._levels:
            for _ in range(level.sweeps):
                before = inside[level.nodes]
                sums = np.logaddexp.reduceat(
                    self._scores(level.edges, bundles, inside), level.firsts
                )
                inside[level.nodes] = sums
                if not (sums > before + _PRECISION).any():
                    break
        return inside

    def _outside(self, shares: Floats, counts: Floats) -> Floats:
        """The expected uses of each edge: a node's own uses, split by its edges' shares."""
        due, uses = np.zeros(self._size), np.zeros(len(shares))
        due[self._roots] = counts
        negligible = _PRECISION * np.abs(counts).max(initial=0)
        for level in reversed(self._levels):
            for _ in range(level.sweeps):
                flow = due[self._node[level.edges]] * shares[level.edges]
                due[level.nodes] = 0
                uses[level.edges] += flow
                np.add.at(due, self._earlier[level.edges], flow)
                np.add.at(due, self._inner[level.edges], flow)
                if np.abs(due[level.nodes]).max() <= negligible:
                    break
        return uses


class _Layout:
    def __init__(self) -> None:
        self.size = 1
        self.edges = array("q")
        """Five numbers for each: its level, node, earlier node, bundle of draws and inner node."""
        self.bundles: dict[Draws, int] = {}
        self.cyclic: set[int] = set()

    def add(self, root: Node) -> int:
        numbers: dict[Node | None, int] = {None: _CERTAIN}
        levels: dict[Node, int] = {}
        for group in components([root], below):
            heights = [levels.get(child, 0) for node in group for child in below(node)]
            level = 1 + max(heights, default=0)
            if 0 in heights:  # A child without a level is in this same group.
                self.cyclic.add(level)
            for node in group:
                numbers[node], levels[node] = self.size, level
                self.size += 1
            for node in group:
                for earlier, draws, inner in node.edges:
                    bundle = self.bundles.setdefault(draws, len(self.bundles))
                    self.edges.extend(
                        (level, numbers[node], numbers[earlier], bundle, numbers[inner])
                    )
        return numbers[root]


def _starts(values: Indexes) -> Indexes:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.diff(values, prepend=-1))
