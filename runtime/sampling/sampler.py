"""Runs a program: binds its emitted code to weights and to a source of chance."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import compress
from math import exp
from operator import mul
from threading import Lock
from typing import Any

from genc.compiler.codegen.module import emit
from genc.compiler.codegen.writer import Mode, stream_name
from genc.compiler.example import Seeds, Step, Traced, Weighed
from genc.compiler.program import Program
from genc.compiler.sites import Site, Weights
from genc.dsl.diagnostics import GencError, error
from genc.runtime.sampling.chance import Chance, Pseudorandom
from genc.runtime.sampling.rewrites import finisher

_MOST_REMEMBERED = 16_384


class SamplingError(GencError):
    """Drawing an example failed, after `drawn` others had been drawn from the same seed."""

    drawn: int = 0


class Sampler:
    """Without `traced`, examples have no `trace`. With `observed`, traces also hold `Event`s.

    `draw` lets `std.neural` rewrite text, unless it is observed or `rewrites` is false.
    """

    def __init__(
        self, program: Program, traced: bool = True, observed: bool = False, rewrites: bool = True
    ) -> None:
        self.program = program
        self._finish = finisher(program, rewrites and not observed)
        self._unmark = finisher(program, rewrites=False)
        self._mode: Mode = "observed" if observed else "traced" if traced else "plain"
        self._environment = program.environment.fork()
        self._trace: list[Step] = []
        self._seeds: list[float] = []
        self._random = Pseudorandom()
        self._lock = Lock()
        self._weights = program.written
        emitted = emit(program, self._mode)
        names = {**emitted.names, "T": self._trace, "draw_seeds": self._draw_seeds}
        self._environment.run(emitted.listing, names)
        self._bind(self._random)

    @property
    def weights(self) -> Weights:
        return self._weights

    def set_weights(self, weights: Weights) -> None:
        self._weights = weights
        self._bind(self._random)

    def draw(self, count: int, seed: int | str) -> list[Traced]:
        """The first `count` examples from this seed, under the current weights."""
        has_helpers = self.program.grammar.modules.helpers
        with self._lock, _seeded_python(seed) if has_helpers else nullcontext():
            if self._chance is not self._random:
                self._bind(self._random)
            self._random.seed(seed)
            examples = self._run(count)
        return self._finish(examples, seed)

    def draw_with(self, chance: Chance) -> Traced:
        """One example, whose choices `chance` makes."""
        if chance is not self._chance:
            self._bind(chance)
        return self._unmark(self._run(1), 0)[0]

    def wrap_rules(self, wrap: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
        """Put something around each call of a rule that was compiled to a function."""
        names = self._environment.names
        for rule in self.program.grammar.rules:
            if rule.code in names:
                names[rule.code] = wrap(names[rule.code])

    def _run(self, count: int) -> list[Traced]:
        examples: list[Traced] = []
        self._trace.clear()
        try:
            self._environment.names["draw"](count, examples)
        except Exception as exception:
            explained = self._environment.failure(exception, self.program.start.at)
            failure = SamplingError(*explained.diagnostics)
            failure.drawn = len(examples)
            raise failure from None
        return examples

    def _bind(self, chance: Chance) -> None:
        self._chance = chance
        names = self._environment.names
        names["below"] = chance.below
        for site in self.program.sites:
            names[stream_name(site)] = (
                _ByFactors(site, self._weighed_stream) if site.weighed else self._stream(site, None)
            )

    def _weighed_stream(self, site: Site, factors: Sequence[float]) -> Iterator[int | Weighed]:
        choices = self._stream(site, factors)
        if self._mode == "plain":
            return choices
        steps = [Weighed(site.offset + choice, factors) for choice in range(site.size)]
        return map(steps.__getitem__, choices)

    def _stream(self, site: Site, factors: Sequence[float] | None) -> Iterator[int]:
        def under_current_seeds() -> Iterator[int]:
            return self._chance.choices(site, odds_at(site, self._weights, factors, self._seeds))

        return map(next, iter(under_current_seeds, None)) if site.by else under_current_seeds()

    def _draw_seeds(self) -> None:
        self._seeds = []
        for index, (symbol, seed) in enumerate(self.program.seed_of.items()):
            noise = [self._chance.normal() for _ in range(seed.size)]
            value = self._weights.gaussians[index].at(noise)
            self._environment.names[symbol.code] = value[0] if seed.scalar else value
            self._seeds += value
        if self._mode != "plain":
            self._trace.append(Seeds(self._seeds))


def odds_at(
    site: Site, weights: Weights, factors: Sequence[float] | None, seeds: Sequence[float]
) -> Sequence[float]:
    """The odds of a site's options in one draw."""
    odds = weights.odds[site.slice]
    if factors:
        odds = list(map(mul, odds, factors))
        if not any(odds):
            message = "no alternative is left: each has a false guard or a weight of 0"
            raise error("no-alternative", message, fix="add one marked `else`")
    if site.by:
        coordinates = [seeds[coordinate] for coordinate in site.by]
        logits = [sum(map(mul, row, coordinates)) for row in weights.slopes[site.name]]
        top = max(compress(logits, odds))
        odds = [odd and odd * exp(logit - top) for odd, logit in zip(odds, logits, strict=True)]
    return odds


class _ByFactors(dict[int | Sequence[float], Iterator[Any]]):
    """A weighed site's stream for each set of factors. Guards give the same few again and again.

    An integer stands for factors of 0 and 1, a bit for each.
    """

    def __init__(self, site: Site, stream: Callable[[Site, Sequence[float]], Iterator[Any]]):
        self._site, self._stream = site, stream

    def __missing__(self, key: int | Sequence[float]) -> Iterator[Any]:
        size = self._site.size
        if len(self) * size > _MOST_REMEMBERED:
            self.clear()
        factors = tuple(float(key >> i & 1) for i in range(size)) if isinstance(key, int) else key
        stream = self[key] = self._stream(self._site, factors)
        return stream


@contextmanager
def _seeded_python(seed: int | str) -> Iterator[None]:
    """Helpers that use the `random` module follow the seed, and leave its state as it was."""
    state = random.getstate()
    random.seed(f"helpers/{seed}")
    try:
        yield
    finally:
        random.setstate(state)
