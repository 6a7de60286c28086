"""The examples that a text's derivations stand for, with the targets that only running gives."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from math import exp

import numpy as np

from genc.compiler.example import Example, Traced, Uniform, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.runtime.inference.agreement import Agreement
from genc.runtime.inference.chances import Sites
from genc.runtime.inference.chart import Node
from genc.runtime.inference.derivations import Derivation, best_derivations
from genc.runtime.inference.draws import Computed
from genc.runtime.inference.parameters import Parameters
from genc.runtime.sampling.chance import Pseudorandom
from genc.runtime.sampling.sampler import Sampler

Readings = list[tuple[float, Traced]]
"""Ways in which the grammar makes one text, each with its weight among them."""

_DERIVATIONS = 8


def readings_of(sampler: Sampler, root: Node) -> Readings:
    """Always true draws of the grammar, but check their texts: a `let` can reorder the choices."""
    best = best_derivations(sampler.program, root, _DERIVATIONS)
    weights = (exp(each.log_probability - best[0].log_probability) for each in best)
    made = (sampler.draw_with(_Replay(sampler.program, each)) for each in best)
    return list(zip(weights, made, strict=True))


def if_mostly_wrong(agreement: Agreement, ways: Readings, golds: Sequence[Example]) -> list[Traced]:
    """The readings that agree with no real copy of their text, if they outweigh the others."""
    wrong = [(p, made) for p, made in ways if not any(agreement.holds(made, g) for g in golds)]
    is_most = 2 * sum(p for p, _ in wrong) > sum(p for p, _ in ways)
    return [made for _, made in wrong] if is_most else []


class _Replay(Pseudorandom):
    """Makes a derivation's choices, and at random those that leave no mark on the text."""

    def __init__(self, program: Program, derivation: Derivation) -> None:
        super().__init__()
        self.seed(0)
        self._at_site: dict[Site, deque[int]] = defaultdict(deque)
        self._of_count: dict[int, deque[int]] = defaultdict(deque)
        self._noise: deque[float] = deque()
        if program.seeds:
            written = Parameters.of(program)
            self._noise += np.linalg.solve(written.scale, derivation.seeds - written.mean).tolist()
        sites = Sites(program)
        for _, step in derivation.outline():
            if isinstance(step, Uniform):
                self._of_count[step.count].append(step.choice)
            elif isinstance(step, int | Weighed | Computed):
                site, option = sites.of(step)
                self._at_site[site].append(option)

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        planned = self._at_site[site]
        while planned and odds[planned[0]]:
            yield planned.popleft()
        yield from super().choices(site, odds)

    def below(self, count: int) -> int:
        planned = self._of_count[count]
        return planned.popleft() if planned else super().below(count)

    def normal(self) -> float:
        return self._noise.popleft()
