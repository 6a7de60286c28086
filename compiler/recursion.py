"""Whether recursion has a finite expected size.

Entry (a, b) of a grammar's mean matrix M is how often one draw of `a` is expected to call `b`.
The expected size is finite if and only if M's spectral radius is below 1, which is when Gaussian
elimination on I - M meets only positive pivots.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import prod

from attrs import frozen

from genc.compiler import ir
from genc.compiler.sites import Site

_SMALLEST_PIVOT = 1e-9


@frozen
class ExpectedCall:
    """One written call. It is made `scale` times the product of its factors, on average."""

    caller: ir.Symbol
    callee: ir.Symbol
    scale: float
    factors: tuple[tuple[Site, tuple[tuple[int, float], ...]], ...]
    """Each is the mean of a quantity over a site, which it gives for the options where not 0."""


@frozen
class Cycle:
    """Rules that all call each other."""

    rules: Sequence[ir.Symbol]
    calls: Sequence[ExpectedCall]

    @property
    def sites(self) -> set[Site]:
        """Those whose weights decide how often the rules call each other."""
        return {site for call in self.calls for site, _ in call.factors}

    def callees(self, rule: ir.Symbol) -> list[ir.Symbol]:
        return [call.callee for call in self.calls if call.caller is rule]

    def is_finite(self, odds: Sequence[float]) -> bool:
        rows = self._mean_matrix(odds)
        if all(sum(row.values()) < 1 - _SMALLEST_PIVOT for row in rows.values()):
            return True
        while rows:
            rule, row = rows.popitem()
            pivot = 1 - row.pop(rule, 0.0)
            if pivot < _SMALLEST_PIVOT:
                return False
            for other in rows.values():
                if share := other.pop(rule, 0.0) / pivot:
                    for callee, mean in row.items():
                        other[callee] += share * mean
        return True

    def _mean_matrix(self, odds: Sequence[float]) -> dict[ir.Symbol, dict[ir.Symbol, float]]:
        total = cache(lambda site: sum(odds[site.slice]) or 1.0)
        rows = {rule: defaultdict[ir.Symbol, float](float) for rule in self.rules}
        for call in self.calls:
            rows[call.caller][call.callee] += call.scale * prod(
                sum(odds[site.offset + option] * amount for option, amount in amounts) / total(site)
                for site, amounts in call.factors
            )
        return dict(rows)
