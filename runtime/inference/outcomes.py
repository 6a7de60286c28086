"""Lists every outcome of a small piece of a grammar, by running the sampler on each in turn."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod

from genc.compiler.sites import Site
from genc.runtime.inference.draws import Draw, Draws
from genc.runtime.inference.pieces import Piece

MOST_OUTCOMES = 20_000
"""Unless a single site decides them all."""


def outcomes_of(piece: Piece) -> dict[str, list[Draws]] | None:
    """Each text of a piece that reads no seed, with its traces; None if there are too many."""
    odometer = _Odometer()
    ways: dict[str, list[Draws]] = {}
    while True:
        example = piece.sampler.draw_with(odometer)
        if odometer.is_too_wide:
            return None
        draws = tuple(step for step in example.trace if isinstance(step, Draw))
        ways.setdefault(example.text, []).append(draws)
        if not odometer.turn():
            return ways


class _Odometer:
    """A source of chance that goes through every sequence of choices, in order."""

    def __init__(self) -> None:
        self._digits: list[int] = []
        self._sizes: list[int] = []
        self._is_all_sites = True

    @property
    def is_too_wide(self) -> bool:
        """If this never holds, each outcome is at least 1 / MOST_OUTCOMES of the whole."""
        is_one_site = self._is_all_sites and sum(size > 1 for size in self._sizes) == 1
        return not is_one_site and prod(self._sizes) > MOST_OUTCOMES

    def turn(self) -> bool:
        """Go on to the next sequence, if there is one."""
        while self._digits and self._digits[-1] + 1 == self._sizes[len(self._digits) - 1]:
            self._digits.pop()
        if self._digits:
            self._digits[-1] += 1
        self._sizes, self._is_all_sites = [], True
        return bool(self._digits)

    def choices(self, site: Site, odds: Sequence[float]) -> Iterator[int]:
        possible = [option for option, odd in enumerate(odds) if odd]
        return map(possible.__getitem__, iter(partial(self._digit, len(possible)), None))

    def below(self, count: int) -> int:
        self._is_all_sites &= count <= MOST_OUTCOMES
        return self._digit(count)

    def normal(self) -> float:
        raise NotImplementedError("what has a seed is never listed")

    def _digit(self, size: int) -> int:
        if len(self._digits) == len(self._sizes):
            self._digits.append(0)
        self._sizes.append(size)
        return self._digits[len(self._sizes) - 1]
