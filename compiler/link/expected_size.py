"""Whether recursion has a finite expected size.

Entry (a, b) of a grammar's mean matrix M is how often one draw of `a` is expected to call `b`.
The expected size is finite if and only if M's spectral radius is below 1, which is when Gaussian
elimination on I - M meets only positive pivots.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from math import prod
from typing import Any

from attrs import evolve, frozen

from genc.compiler import ir
from genc.compiler.sites import Site
from genc.dsl import limits
from genc.dsl.graphs import components

_SMALLEST_PIVOT = 1e-9


@frozen
class _Call:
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
    calls: Sequence[_Call]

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


@frozen
class Growth:
    """Finds the cycles among rules without guards, arguments, `where` or computed weights."""

    site_of: Mapping[ir.Origin, Site]
    elements: Mapping[Site, Sequence[Any]]
    constant: Callable[[ir.Expression], Any]
    """An expression's value, or `None` where that is not known before sampling."""

    def cycles(self, rules: Iterable[ir.Rule]) -> Iterator[Cycle]:
        calls = {
            rule.symbol: list(self._calls(rule.body, _Call(rule.symbol, rule.symbol, 1.0, ())))
            for rule in rules
            if rule.callees and self._is_plain(rule)
        }
        for group in components(calls, lambda s: [c.callee for c in calls[s] if c.callee in calls]):
            members = set(group)
            if inside := [call for rule in group for call in calls[rule] if call.callee in members]:
                yield Cycle(group, inside)

    def _is_plain(self, rule: ir.Rule) -> bool:
        for part in ir.walk(rule.body):
            site = self.site_of.get(part.origin) if isinstance(part, ir.Choice) else None
            if isinstance(part, ir.Where) or (
                isinstance(part, ir.Choice) and (not site or site.weighed)
            ):
                return False
        return not rule.parameters

    def _calls(self, part: ir.Part, way: _Call) -> Iterator[_Call]:
        """The calls inside `part`, which is itself reached as often as `way` says."""
        if isinstance(part, ir.Call):
            yield _Call(way.caller, part.rule, way.scale, way.factors)
        if isinstance(part, ir.Choice):
            for option, body in enumerate(ir.children(part)):
                factor = (self.site_of[part.origin], ((option, 1.0),))
                yield from self._calls(body, evolve(way, factors=(*way.factors, factor)))
        elif isinstance(part, ir.Repeat | ir.Each):
            yield from self._calls(part.item, self._turns(part, way, fewer=0))
            if part.separator:
                yield from self._calls(part.separator, self._turns(part, way, fewer=1))
        else:
            for child in ir.children(part):
                yield from self._calls(child, way)

    def _turns(self, loop: ir.Repeat | ir.Each, way: _Call, fewer: int) -> _Call:
        """A count that is not known counts as none, so that no finite grammar is refused."""
        count: object = None
        match loop:
            case ir.Repeat(ir.Between(origin)) if site := self.site_of.get(origin):
                amounts = tuple(enumerate(max(n - fewer, 0) for n in self.elements[site]))
                return evolve(way, factors=(*way.factors, (site, amounts)))
            case ir.Repeat(ir.Constant(value)):
                count = value
            case ir.Repeat(ir.Compute(expression)):
                count = self.constant(expression)
            case ir.Each() if isinstance(elements := self.constant(loop.elements), Sequence):
                count = len(elements)
        turns = min(max(count - fewer, 0), limits.ELEMENTS) if isinstance(count, int) else 0
        return evolve(way, scale=way.scale * turns)
