"""Runs a text that is computed from a seed backwards: from `7` to `6.5 <= size < 7.5`.

The text is computed on a grid, and its changes are found by bisection. A text that falls between
two grid points is found by its first number, which is taken to be monotone between them.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from math import hypot, inf

from genc.compiler.program import Program
from genc.runtime.inference.draws import Within
from genc.runtime.inference.parts import DONE, Move, Terminal, prefixes
from genc.runtime.inference.pieces import Piece

REACH = 8
"""The grid is even for this many standard deviations on each side. Beyond, its steps double."""
_STEPS = 64
"""To a standard deviation."""
_TAIL = [REACH * 2.0**power for power in range(1, 13)]
_EVEN = [step / _STEPS for step in range(-REACH * _STEPS, REACH * _STEPS + 1)]
_GRID = [*(-far for far in reversed(_TAIL)), *_EVEN, *_TAIL]
_HALVINGS = 40
_NUMERAL = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")

Bracket = tuple[float, float, float, float]
"""Values in rising order. The middle two give a text, and the outer two do not."""
Rank = tuple[float, bool]
"""A number, and whether it has no sign: `-0.0` comes before `0.0`."""


class SeedText(Terminal):
    """The texts of a piece that has no choices and reads one coordinate."""

    def __init__(self, program: Program, piece: Piece) -> None:
        (self._coordinate,), self._piece = piece.coordinates, piece
        gaussians = program.written.gaussians
        self._seeds = [mean for gaussian in gaussians for mean in gaussian.mean]
        self._sd = [hypot(*row) for g in gaussians for row in g.scale][self._coordinate]
        mean = self._seeds[self._coordinate]
        self._grid = [(mean + self._sd * x, self._text(mean + self._sd * x)) for x in _GRID]
        self._even = self._grid[len(_TAIL) : -len(_TAIL)]
        self._ranks = [_rank(text) for _, text in self._grid]
        self._runs = self._find_runs()
        self._lengths = sorted(set(map(len, self._runs)))
        self.ways = cache(self._on_grid)
        self._numbered = cache(self._between_points)

    @property
    def listed(self) -> list[str]:
        """The texts on the even part of the grid."""
        return [text for text in dict.fromkeys(t for _, t in self._even) if text is not None]

    @property
    def typical(self) -> str:
        return self._even[len(self._even) // 2][1] or self.listed[0]

    @property
    def initials(self) -> set[str]:
        found = {text[:1] for text in self._runs}
        return found | set("-0123456789") if found & set("-0123456789") else found

    def is_rounded(self) -> bool:
        """If not, a text such as `3.141592653589793` has no probability, only a density."""
        probes = self._even[1::_STEPS]
        return sum(self._text(x + 1e-8 * self._sd) == text for x, text in probes) > len(probes) / 2

    def skipped(self) -> Iterator[str]:
        """Some texts that the grid steps over."""
        for (low, before), (high, after) in pairwise(self._even):
            if before != after and (text := self._text((low + high) / 2)) not in (before, after):
                yield text or ""

    def is_readable(self) -> bool:
        has_numbers = all(map(_rank, self.listed))
        return bool(self.listed) and self.is_rounded() and (has_numbers or not any(self.skipped()))

    def matches(self, text: str, start: int) -> Iterator[Move]:
        for words in prefixes(text, start, self._lengths):
            if words in self._runs:
                yield from (Move(words, DONE, (within,)) for within in self.ways(words))
        numeral = _NUMERAL.search(text, start, start + self._lengths[-1])
        digits = numeral[0] if numeral else ""
        # More digits may be glued on by what comes next.
        for rank in dict.fromkeys(_rank(digits[:end]) for end in range(1, len(digits) + 1)):
            for words, within in self._numbered(rank) if rank else ():
                if text.startswith(words, start):
                    yield Move(words, DONE, (within,))

    def _text(self, value: float) -> str | None:
        self._seeds[self._coordinate] = value
        example = self._piece.at(self._seeds)
        return example.text if example else None

    def _find_runs(self) -> dict[str, list[Bracket]]:
        values = [-inf, *(value for value, _ in self._grid), inf]
        runs: dict[str, list[Bracket]] = {}
        end = 0
        for text, run in groupby(text for _, text in self._grid):
            start, end = end, end + len(list(run))
            if text is not None:
                bracket = values[start], values[start + 1], values[end], values[end + 1]
                runs.setdefault(text, []).append(bracket)
        return runs

    def _on_grid(self, words: str) -> list[Within]:
        return [self._within(words, bracket) for bracket in self._runs[words]]

    def _between_points(self, rank: Rank) -> list[tuple[str, Within]]:
        found = []
        for cell, (first, last) in enumerate(pairwise(self._ranks)):
            if first and last and (first < rank < last or last < rank < first):
                low, high = self._grid[cell][0], self._grid[cell + 1][0]
                found += self._search(rank, *((low, high) if first < last else (high, low)))
        return found

    def _search(self, rank: Rank, below: float, above: float) -> list[tuple[str, Within]]:
        for _ in range(_HALVINGS):
            middle = (below + above) / 2
            if not (words := self._text(middle)) or not (seen := _rank(words)):
                break
            if seen == rank:
                low, high = sorted((below, above))
                return [(words, self._within(words, (low, middle, middle, high)))]
            below, above = (middle, above) if seen < rank else (below, middle)
        return []

    def _within(self, words: str, bracket: Bracket) -> Within:
        before, first, last, after = bracket
        low, high = self._edge(words, first, before), self._edge(words, last, after)
        return Within(self._coordinate, low, high)

    def _edge(self, words: str, inside: float, outside: float) -> float:
        precision = 1e-5 * min(abs(outside - inside), self._sd / _STEPS)
        for _ in range(_HALVINGS):
            if abs(outside) == inf or abs(outside - inside) < precision:
                break
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self._text(middle) == words else (inside, middle)
        return (inside + outside) / 2


def _rank(text: str | None) -> Rank | None:
    numeral = _NUMERAL.search(text or "")
    return (float(numeral[0].replace(",", "")), numeral[0][0] != "-") if numeral else None
