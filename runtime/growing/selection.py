"""Keeps the candidates that lower the loss of held-out examples."""

from collections.abc import Callable, Sequence
from functools import cache
from math import isfinite
from typing import TypeVar

from genc.runtime.experiment.intervals import Estimate, estimate

T = TypeVar("T")


def select(
    candidates: Sequence[T], losses: Callable[[tuple[T, ...]], Sequence[float]]
) -> tuple[tuple[T, ...], Estimate | None]:
    """Those kept, and by how much they lower the mean loss. `losses` gives each example's, with
    some of the candidates; it is called at most twice more than there are candidates.

    One candidate touches few examples, too few to show a clear gain, so all are tried together
    first. If that gain is clear, each stays only if the loss is higher without it. If not, each
    must show a clear gain of its own. A gain is clear if its 95% interval lies above zero.
    """
    known = cache(losses)

    def gain(before: tuple[T, ...], after: tuple[T, ...]) -> Estimate:
        gains = [old - new for old, new in zip(known(before), known(after), strict=True)]
        return estimate(gains) if all(map(isfinite, gains)) else Estimate(0, None)

    kept = tuple(candidates)
    if kept and _is_clear(gain((), kept)):
        for candidate in candidates:
            others = tuple(each for each in kept if each is not candidate)
            kept = kept if gain(others, kept).mean > 0 else others
    else:
        kept = ()
        for candidate in candidates:
            kept += (candidate,) if _is_clear(gain(kept, (*kept, candidate))) else ()
    return kept, gain((), kept) if kept else None


def _is_clear(gain: Estimate) -> bool:
    return gain.margin is not None and gain.mean > gain.margin
