"""Where a sampler's choices come from."""

from array import array
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice, repeat, starmap
from math import floor
from operator import mul
from random import Random
from typing import Protocol

from genc.compiler.sites import Site

_SEARCHED_WHOLE = 256


class Chance(Protocol):
    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        """Endless draws of an index. At least one of the odds is positive."""

    def below(self, count: int) -> int: ...

    def normal(self) -> float: ...


class Pseudorandom:
    """Each choice takes one number from a single seeded stream, only when it is asked for.

    The iterators are built from Python's own, so that a draw runs no Python code.
    """

    def __init__(self) -> None:
        self._random = Random()
        self._uniform: Iterator[float] = starmap(self._random.random, repeat(()))

    def seed(self, seed: int | str) -> None:
        self._random.seed(str(seed))  # As a number, -1 would give the stream of 1.

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        if odds.count(odds[0]) == len(odds):
            return map(floor, map(mul, repeat(float(len(odds))), self._uniform))
        sums = list(accumulate(odds))
        bounds = [part / sums[-1] for part in sums]
        searched = map(bisect, repeat(bounds), self._uniform)
        if len(odds) <= _SEARCHED_WHOLE:
            return searched
        # The guide pays off only if the weights stay as they are for a while.
        later = chain.from_iterable(map(self._guided, [bounds]))
        return chain(islice(searched, len(odds) // 8), later)

    def below(self, count: int) -> int:
        random = self._random
        return floor(random.random() * count) if count < 1 << 32 else random.randrange(count)

    def normal(self) -> float:
        return self._random.gauss(0, 1)

    def _guided(self, bounds: list[float]) -> Iterator[int]:
        """The same search, begun next to its answer, so that its time does not grow with size."""
        cells = 1 << len(bounds).bit_length()
        packed = array("d", bounds)  # Unlike a list's floats, these lie together in memory.
        guide = array("i", (bisect(bounds, cell / cells) for cell in range(cells + 1)))

        def search(uniform: float) -> int:
            cell = floor(uniform * cells)
            return bisect(packed, uniform, guide[cell], guide[cell + 1])

        return map(search, self._uniform)
