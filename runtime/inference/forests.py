"""Inside and outside sums over the forests of many texts, at many values of the seeds at once.

Draws and nodes each have a row, and an edge multiplies the probabilities in some rows. Nodes stand
in levels that each rest on lower ones, so that a pass is a few array operations for each level.
A node with one edge gets no row: an unambiguous text is just the product of its draws.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from genc.dsl.graphs import components
from genc.runtime.inference.chart import Node, below
from genc.runtime.inference.draws import Draw
from genc.runtime.inference.parameters import Floats

_LONGEST_PRODUCT = 32
_PRECISION = 1e-14
_MOST_SWEEPS = 100_000


class Layout:
    """Forests, as they are added."""

    def __init__(self) -> None:
        self.heights: list[int] = []
        """For each row, its level. That of a draw is 0."""
        self.roots: list[int] = []
        self.levels: defaultdict[int, _Edges] = defaultdict(_Edges)
        self.edges = 0

    def new_row(self, height: int = 0) -> int:
        self.heights.append(height)
        return len(self.heights) - 1

    def add(self, root: Node, row_of: Callable[[Draw], int]) -> None:
        products: dict[Node | None, tuple[int, ...]] = {None: ()}

        def multiplied(node: Node) -> list[tuple[int, ...]]:
            return [
                (*products.get(earlier, ()), *map(row_of, draws), *products.get(inner, ()))
                for earlier, draws, inner in node.edges
            ]

        for group in components([root], below):
            is_cyclic = len(group) > 1 or group[0] in below(group[0])
            edges = list(map(multiplied, group))
            (first, *others), *_ = edges
            if not (is_cyclic or others or group[0] is root or len(first) > _LONGEST_PRODUCT):
                products[group[0]] = first
                continue
            rows = (row for own in edges for edge in own for row in edge)
            height = 1 + max(map(self.heights.__getitem__, rows), default=0)
            products |= {node: (self.new_row(height),) for node in group}
            level = self.levels[height]
            level.is_cyclic |= is_cyclic
            for node, own in zip(
                group, map(multiplied, group) if is_cyclic else edges, strict=True
            ):
                level.add(products[node][0], own)
                self.edges += len(own)
        self.roots += products[root]


class _Edges:
    def __init__(self) -> None:
        self.nodes, self.rows, self.ends = array("q"), array("q"), array("q", [0])
        self.is_cyclic = False

    def add(self, node: int, edges: list[tuple[int, ...]]) -> None:
        for edge in edges:
            self.nodes.append(node)
            self.rows.extend(edge)
            self.ends.append(len(self.rows))


class _Level:
    def __init__(self, edges: _Edges) -> None:
        from scipy.sparse import csr_array  # `genc check` loads this module, and seldom needs it.

        self.reached = np.array(edges.nodes, np.intp)
        self.firsts = np.flatnonzero(np.diff(self.reached, prepend=-1))
        self.nodes = self.reached[self.firsts]
        self.read, columns = np.unique(np.array(edges.rows, np.intp), return_inverse=True)
        entries = np.ones(len(columns)), columns, np.array(edges.ends, np.intp)
        self.products = csr_array(entries, (len(self.reached), len(self.read)))
        self.transposed = self.products.T
        self.is_ambiguous = len(self.nodes) < len(self.reached)
        self.sweeps = _MOST_SWEEPS if edges.is_cyclic else 1
        """Empty items can let a node rest on itself. Its series is then summed to convergence."""

    def scores(self, inside: Floats) -> Floats:
        return np.asarray(self.products @ inside[self.read])


class Forests:
    def __init__(self, layout: Layout) -> None:
        self.roots = np.array(layout.roots, np.intp)
        self._is_draw = np.array(layout.heights) == 0
        self._levels = [_Level(layout.levels[height]) for height in sorted(layout.levels)]

    def inside(self, draws: Floats) -> Floats:
        """From the draws' log-probabilities, those of all rows."""
        inside = np.full((len(self._is_draw), draws.shape[1]), -np.inf)
        inside[self._is_draw] = draws
        for level in self._levels:
            for _ in range(level.sweeps):
                sums = level.scores(inside)
                if level.is_ambiguous:
                    sums = np.logaddexp.reduceat(sums, level.firsts)
                has_grown = level.sweeps > 1 and (sums > inside[level.nodes] + _PRECISION).any()
                inside[level.nodes] = sums
                if not has_grown:
                    break
        return inside

    def outside(self, inside: Floats, counts: Floats) -> Floats:
        """The expected uses of each draw, in `counts` copies of each text."""
        uses = np.zeros_like(inside)
        uses[self.roots] = counts
        negligible = _PRECISION * np.abs(counts).max(initial=0)
        for level in reversed(self._levels):
            shares: Floats | float = 1.0
            if level.is_ambiguous:
                totals = np.nan_to_num(inside[level.reached], copy=False, neginf=0)
                shares = np.exp(level.scores(inside) - totals)
            for _ in range(level.sweeps):
                flow = uses[level.reached] * shares
                uses[level.nodes] = 0
                uses[level.read] += level.transposed @ flow
                if level.sweeps == 1 or np.abs(uses[level.nodes]).max() <= negligible:
                    break
        return np.asarray(uses[self._is_draw])
