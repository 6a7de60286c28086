"""The probability of each draw as a function of the odds, for many draws at once."""

from bisect import bisect
from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from genc.compiler.example import Uniform, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.runtime.inference.parts import Draws

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Chances:
    """A *lottery* is a site under one outcome of its guards, and has a *ticket* for each option."""

    def __init__(self, program: Program, bundles: Sequence[Draws]) -> None:
        self._program = program
        self._offsets = [site.offset for site in program.sites]
        self._firsts: dict[tuple[Site, Sequence[float] | None], int] = {}
        self._tickets = 0
        drawn = [
            (bundle, self._ticket(draw))
            for bundle, draws in enumerate(bundles)
            for draw in draws
            if not isinstance(draw, Uniform)
        ]
        self._bundle, self._drawn = np.array(drawn, np.intp).reshape(-1, 2).T
        self._uniform = np.array(
            [-sum(log(d.count) for d in draws if isinstance(d, Uniform)) for draws in bundles],
            float,
        )
        sites = [site for site, _ in self._firsts]
        self._lottery = np.repeat(np.arange(len(sites)), [site.size for site in sites] or 0)
        self._option = np.array([s.offset + i for s in sites for i in range(s.size)], np.intp)
        self._factor = np.array([f for s, given in self._firsts for f in given or [1.0] * s.size])

    def of_tickets(self, odds: Floats) -> Floats:
        shares = odds[self._option] * self._factor
        return np.asarray(shares / self._totals(shares))

    def of_bundles(self, odds: Floats) -> Floats:
        """The log-probability of each bundle of draws."""
        with np.errstate(divide="ignore"):
            logs = np.log(self.of_tickets(odds)[self._drawn])
        return np.asarray(self._uniform + np.bincount(self._bundle, logs, len(self._uniform)))

    def tickets_in(self, bundles: Floats) -> Floats:
        """How often each ticket is drawn, from how often each bundle is."""
        return np.bincount(self._drawn, bundles[self._bundle], self._tickets).astype(float)

    def tally(self, tickets: Floats, odds: Floats) -> tuple[Floats, Floats]:
        """For each option: how often it was drawn, and how often these odds would draw it."""
        due = self._totals(tickets) * self.of_tickets(odds)
        drawn, expected = (np.bincount(self._option, n, len(odds)) for n in (tickets, due))
        return drawn.astype(float), expected.astype(float)

    def _totals(self, tickets: Floats) -> Floats:
        """For each ticket, the sum over its lottery."""
        return np.bincount(self._lottery, tickets).astype(float)[self._lottery]

    def _ticket(self, draw: int | Weighed) -> int:
        option, factors = (draw, None) if isinstance(draw, int) else (draw.option, draw.factors)
        site = self._program.sites[bisect(self._offsets, option) - 1]
        if (site, factors) not in self._firsts:
            self._firsts[site, factors] = self._tickets
            self._tickets += site.size
        return self._firsts[site, factors] + option - site.offset
