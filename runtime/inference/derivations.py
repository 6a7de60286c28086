"""The most probable derivations in a forest."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count as count_up
from itertools import product

import numpy as np
from attrs import field, frozen

from genc.compiler.program import Program
from genc.dsl.graphs import reachable
from genc.runtime.inference.chances import Chances
from genc.runtime.inference.chart import Edge, Node, below
from genc.runtime.inference.parts import DONE, Draw, Draws, Named


@frozen
class Phrase:
    """A rule or a span, with the stretch of the text that it makes."""

    name: str
    start: int
    end: int


@frozen(eq=False)
class Derivation:
    log_probability: float
    node: Node
    earlier: "Derivation | None" = field(repr=False)
    draws: Draws
    inner: "Derivation | None" = field(repr=False)

    def outline(self) -> Iterator[tuple[int, Phrase | Draw]]:
        """Phrases and draws from left to right, each with the number of phrases around it."""
        pending: list[tuple[int, Derivation | Draw | None]] = [(0, self)]
        while pending:
            depth, step = pending.pop()
            if isinstance(step, Derivation):
                if isinstance(part := step.node.part, Named) and step.node.state is DONE:
                    yield depth, Phrase(part.name, step.node.start, step.node.end)
                    depth += 1
                pending += [(depth, s) for s in (step.inner, *step.draws[::-1], step.earlier)]
            elif step is not None:
                yield depth, step


def best_derivations(program: Program, root: Node, count: int) -> list[Derivation]:
    """Knuth's extension of Dijkstra's search: derivations leave the queue best first."""
    edges = [(node, edge) for node in reachable([root], below) for edge in node.edges]
    bundles = list({edge.draws for _, edge in edges})
    logs = Chances(program, bundles).of_bundles(np.array(program.written.odds, float))
    log_of = dict(zip(bundles, logs.tolist(), strict=True))
    best: defaultdict[Node | None, list[Derivation]] = defaultdict(list)
    users: defaultdict[Node | None, list[tuple[Node, Edge]]] = defaultdict(list)
    queue: list[tuple[float, int, Derivation]] = []
    order = count_up()

    def offer(node: Node, edge: Edge, newest: Derivation | None) -> None:
        earlier, inner = (
            [newest] if newest and child is newest.node else best[child] if child else [None]
            for child in (edge.earlier, edge.inner)
        )
        for first, second in product(earlier, inner) if len(best[node]) < count else ():
            total = log_of[edge.draws] + sum(d.log_probability for d in (first, second) if d)
            heappush(
                queue, (-total, next(order), Derivation(total, node, first, edge.draws, second))
            )

    for node, edge in edges:
        users[edge.earlier].append((node, edge))
        users[edge.inner].append((node, edge))
        offer(node, edge, None)
    while queue and len(best[root]) < count:
        found = heappop(queue)[-1]
        if len(best[found.node]) < count:
            best[found.node].append(found)
            for node, edge in users[found.node]:
                offer(node, edge, found)
    return best[root]
