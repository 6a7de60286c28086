"""Means with 95% intervals over repeats, and what they allow one to say about two arms."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import sqrt
from statistics import fmean, stdev

from msgspec import Struct

_BASELINES = ("real", "fixed")


class Estimate(Struct, frozen=True):
    mean: float
    margin: float | None
    """Half the width of the interval. One repeat gives none."""

    def show(self, scale: float = 100, digits: int = 1) -> str:
        margin = "" if self.margin is None else f" ± {scale * self.margin:.{digits}f}"
        return f"{scale * self.mean:.{digits}f}{margin}"


class Verdict(Struct, frozen=True):
    arm: str
    against: str
    difference: Estimate
    text: str


def estimate(values: Sequence[float]) -> Estimate:
    """Student's interval for the mean."""
    if len(values) == 1:
        return Estimate(values[0], None)
    from scipy.special import stdtrit

    standard_error = stdev(values) / sqrt(len(values))
    return Estimate(fmean(values), float(stdtrit(len(values) - 1, 0.975)) * standard_error)


def verdicts(scores: Mapping[str, Sequence[float]]) -> list[Verdict]:
    """Compares arms repeat by repeat, as arms with the same repeat share their data and seeds."""
    return [_verdict(arm, against, scores) for arm, against in _pairs(list(scores))]


def _pairs(arms: list[str]) -> Iterator[tuple[str, str]]:
    """Each arm against the baselines and against the arm listed before it, the last arm first."""
    baselines = [arm for arm in _BASELINES if arm in arms]
    ordered = [*baselines, *(arm for arm in arms if arm not in baselines)][::-1]
    for (first, arm), (second, against) in combinations(enumerate(ordered), 2):
        if against in baselines or second == first + 1:
            yield arm, against


def _verdict(arm: str, against: str, scores: Mapping[str, Sequence[float]]) -> Verdict:
    difference = estimate([a - b for a, b in zip(scores[arm], scores[against], strict=True)])
    lead = Estimate(abs(difference.mean), difference.margin)
    ahead, behind = (arm, against) if difference.mean >= 0 else (against, arm)
    if lead.margin is None and lead.mean:
        text = f"{ahead} is {lead.show()} ahead of {behind} in a single repeat"
    elif lead.mean > (lead.margin or 0):
        text = f"{ahead} beats {behind} by {lead.show()}"
    else:
        text = f"no clear difference between {arm} and {against} ({difference.show()})"
    return Verdict(arm, against, difference, text)
