"""Finds the cycles of rules whose expected size can be worked out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from genc.compiler import ir
from genc.compiler.recursion import Cycle, ExpectedCall
from genc.compiler.sites import Site
from genc.dsl import limits
from genc.dsl.graphs import components


@frozen
class CycleFinder:
    """Finds the cycles among rules without guards, arguments, `where` or computed weights."""

    site_of: Mapping[ir.Origin, Site]
    elements: Mapping[Site, Sequence[Any]]
    constant: Callable[[ir.Expression], Any]
    """An expression's value, or `None` where that is not known before sampling."""

    def cycles(self, rules: Iterable[ir.Rule]) -> Iterator[Cycle]:
        calls = {
            rule.symbol: list(
                self._calls(rule.body, ExpectedCall(rule.symbol, rule.symbol, 1.0, ()))
            )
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

    def _calls(self, part: ir.Part, way: ExpectedCall) -> Iterator[ExpectedCall]:
        """The calls inside `part`, which is itself reached as often as `way` says."""
        if isinstance(part, ir.Call):
            yield ExpectedCall(way.caller, part.rule, way.scale, way.factors)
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

    def _turns(self, loop: ir.Repeat | ir.Each, way: ExpectedCall, fewer: int) -> ExpectedCall:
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
