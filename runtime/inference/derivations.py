"""The most probable derivations in a forest."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count as count_up
from itertools import product

import numpy as np
from attrs import evolve, field, frozen

from genc.compiler.example import Step, Uniform, Weighed
from genc.compiler.program import Program
from genc.dsl.graphs import reachable
from genc.runtime.inference.chart import Edge, Node, below
from genc.runtime.inference.draws import Computed, Draw, Draws, Within
from genc.runtime.inference.likelihood import Posterior
from genc.runtime.inference.parameters import log, normalised
from genc.runtime.inference.parts import DONE, Named
from genc.runtime.sampling.derivation import Decision, derivation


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
    seeds: Sequence[float] = ()
    """Typical values of the seeds, given a whole derivation."""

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

    def step(self, draw: Draw) -> Step | None:
        """One of its draws, as a trace with its seeds would have it."""
        if isinstance(draw, Computed):
            return Weighed(draw.option, draw.factors.at(self.seeds))
        return None if isinstance(draw, Within) else draw


def best_derivations(program: Program, root: Node, count: int) -> list[Derivation]:
    """Seeds tie draws together, so the search is by each draw's mean probability for this text.

    What it finds is then ranked by its own probability, with the seeds integrated out.
    """
    if not program.seeds:
        return _search(root, _written_logs(program, root), count)
    posterior = Posterior.of(program, root)
    shares = log(posterior.shares)
    means = {d: normalised(logs + shares, 0)[1].item() for d, logs in posterior.draws.items()}
    found = (_integrated(each, posterior) for each in _search(root, means, 4 * count))
    possible = (each for each in found if each.log_probability > -np.inf)
    return sorted(possible, key=lambda each: -each.log_probability)[:count]


def _written_logs(program: Program, root: Node) -> dict[Draw, float]:
    edges = (edge for node in reachable([root], below) for edge in node.edges)
    draws = dict.fromkeys(draw for edge in edges for draw in edge.draws)
    steps = [draw for draw in draws if isinstance(draw, int | Weighed)]
    chances = (step.probability for step in derivation(program, steps) if type(step) is Decision)
    logs: dict[Draw, float] = dict(
        zip(steps, log(np.fromiter(chances, float)).tolist(), strict=True)
    )
    return logs | {draw: -math.log(draw.count) for draw in draws if isinstance(draw, Uniform)}


def _integrated(found: Derivation, posterior: Posterior) -> Derivation:
    draws = (step for _, step in found.outline() if not isinstance(step, Phrase))
    joint = sum((posterior.draws[draw] for draw in draws), posterior.log_weights)
    shares, total = normalised(joint, 0)
    distances = np.linalg.norm(posterior.seeds - shares @ posterior.seeds, axis=1)
    # The mean itself may be a value under which a guard rules the derivation out.
    seeds = posterior.seeds[np.where(shares > 0, distances, np.inf).argmin()]
    return evolve(found, log_probability=total.item(), seeds=seeds.tolist())


def _search(root: Node, logs: Mapping[Draw, float], count: int) -> list[Derivation]:
    """Knuth's extension of Dijkstra's search: derivations leave the queue best first."""
    edges = [(node, edge) for node in reachable([root], below) for edge in node.edges]
    log_of = {edge.draws: sum(logs[draw] for draw in edge.draws) for _, edge in edges}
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
