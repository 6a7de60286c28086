"""A Hypothesis strategy for a spec's examples, to property-test a simulator."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from os import PathLike
from typing import Any

from genc.compiler import ir
from genc.compiler.example import Traced
from genc.compiler.program import Program
from genc.compiler.sites import Site
from genc.dsl.graphs import reachable
from genc.runtime.extras import require
from genc.runtime.sampling.chance import Pseudorandom
from genc.runtime.sampling.sampler import Sampler
from genc.spec import Spec, load

require("hypothesis", "hypothesis")

from hypothesis import assume  # noqa: E402
from hypothesis import strategies as st  # noqa: E402

# Hypothesis makes only so many choices. The rest of a large example, or of a `where` that keeps
# failing on the simplest values, follows from one more.
_MOST_CHOICES = 300
_DEEPEST_CALL = 15
_SLOTS = 32


def examples(spec: Spec | str | PathLike[str], rule: str = "start") -> st.SearchStrategy[Traced]:
    """Examples that shrink to fewer words, earlier alternatives and numbers nearer zero."""
    program = (spec if isinstance(spec, Spec) else load(spec)).program_at(rule)
    sampler, chance = Sampler(program), _Drawn(_simplest_first(program))
    sampler.wrap_rules(lambda function: partial(chance.call, function))

    @st.composite
    def example(draw: st.DrawFn) -> Traced:
        chance.start(draw)
        drawn = sampler.draw_with(chance)
        assume(not chance.was_stuck)
        return drawn

    return example()


@st.composite
def _called(draw: st.DrawFn, function: Callable[[], Any]) -> Any:
    draw(st.none())
    return function()


class _Drawn:
    """Chance, as Hypothesis draws it: the smaller its integers, the simpler the example."""

    def __init__(self, orders: dict[Site, list[int]]) -> None:
        self._orders = orders
        self._rest = Pseudorandom()

    def start(self, draw: st.DrawFn) -> None:
        self._draw, self._made, self._all_zero = draw, 0, True

    @property
    def was_stuck(self) -> bool:
        """Zeros alone never ended the example, so nothing simpler could be reached from it."""
        return self._all_zero and self._made > _MOST_CHOICES

    def call(self, rule: Callable[..., Any], depth: int, *arguments: Any) -> Any:
        """A call is a strategy of its own, so that Hypothesis can put a part in its place."""
        function = partial(rule, depth, *arguments)
        is_seen = depth <= _DEEPEST_CALL and self._made < _MOST_CHOICES
        return self._draw(_called(function)) if is_seen else function()

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        # An option fills slots by its weight, so that recursion ends as often as it was written to.
        options, total = [i for i in self._orders[site] if odds[i]], sum(odds)
        is_even = len({odds[i] for i in options}) == 1
        ends = list(
            accumulate(1 if is_even else math.ceil(_SLOTS * odds[i] / total) for i in options)
        )
        return iter(lambda: options[bisect(ends, self.below(ends[-1]))], None)

    def below(self, count: int) -> int:
        self._made += 1
        if self._made <= _MOST_CHOICES:
            choice = self._draw(st.integers(0, count - 1))
            self._all_zero &= choice == 0
            return choice
        if self._made == _MOST_CHOICES + 1:
            self._rest.seed(self._draw(st.integers(0, 2**32)))
        return self._rest.below(count)

    def normal(self) -> float:
        return self._draw(st.floats(-4, 4))


def _simplest_first(program: Program) -> dict[Site, list[int]]:
    rules = [program.grammar.rules[s] for s in reachable([program.start], program.grammar.callees)]
    fewest, before = dict[ir.Symbol, float](), None
    while fewest != before:
        before = dict(fewest)
        for rule in reversed(rules):
            fewest[rule.symbol] = _fewest_words(rule.body, fewest)
    sizes: dict[Site, list[float]] = {
        site: [
            abs(x - 0.25) if type(x) is int else len(o.split())
            for x, o in zip(xs, site.options, strict=True)
        ]
        for site, xs in program.elements.items()
    }
    for part in (part for rule in rules for part in ir.walk(rule.body)):
        if isinstance(part, ir.Choice):
            sizes[program.site_of[part.origin]] = [
                _fewest_words(b, fewest) for b in ir.children(part)
            ]
    return {site: sorted(range(site.size), key=own.__getitem__) for site, own in sizes.items()}


def _fewest_words(part: ir.Part, fewest: dict[ir.Symbol, float]) -> float:
    """Roughly. A call counts for a little, so that recursion is never the simplest way."""
    inside = [_fewest_words(child, fewest) for child in ir.children(part)]
    match part:
        case ir.Text():
            return len(part.text.split())
        case ir.Call():
            return 0.01 + fewest.get(part.rule, math.inf)
        case ir.Choice():
            return min(inside)
        case ir.Sequence():
            return sum(inside[: len(part.steps)])
        case ir.Repeat() | ir.Each():
            return 1
    return sum(inside) if inside else 1
