"""What an edit fixed and broke: two reviews, compared example by example."""

from math import sqrt
from statistics import fmean
from typing import Literal

from attrs import frozen

from genc.dsl.diagnostics import error
from genc.runtime.experiment.intervals import Estimate, estimate
from genc.runtime.review.records import Error, Review

Verdict = Literal["better", "worse"] | None

_LEAST_CHANGE = 0.02
"""As a share of the loss. A smaller change is not worth a verdict, however steady it is."""


@frozen
class Comparison:
    before: Review
    after: Review
    shared: int
    """How many labelled examples both have, with the same answer. Only those are compared."""
    fixed: list[Error]
    broke: list[Error]
    misread: list[Error]
    """Those that the grammar now labels otherwise, though the model gets them right."""
    change: Estimate
    """In the mean loss."""
    verdict: Verdict


def compare(before: Review, after: Review) -> Comparison:
    if before.model != after.model:
        message = f"one review is by {before.model}, and the other by {after.model}"
        raise error("unlike-reviews", message, fix="give both specs the same `model` block")
    old, new = (dict(zip(each.keys, each.losses, strict=True)) for each in (before, after))
    if not (shared := [key for key in new if key in old]):
        message = "the two reviews have no labelled example in common"
        fix = "compare specs that have the same `train` and `dev`, `shots` and `seed`"
        raise error("unlike-reviews", message, fix=fix)
    fixed, broke = _only_in(before, after, False), _only_in(after, before, False)
    corrected, misread = _only_in(before, after, True), _only_in(after, before, True)
    change = estimate([new[key] - old[key] for key in shared])
    least = _LEAST_CHANGE * fmean(old[key] for key in shared)
    verdict = _by_loss(change, least) or _by_count(len(corrected), len(misread))
    if (verdict == "better" and len(broke) > len(fixed)) or (
        verdict == "worse" and len(fixed) > len(broke)
    ):
        verdict = None
    return Comparison(before, after, len(shared), fixed, broke, misread, change, verdict)


def _only_in(review: Review, other: Review, of_grammar: bool) -> list[Error]:
    """The model's errors, or the grammar's alone, on examples that the other review has right."""
    right = set(other.keys) - {e.key for e in other.errors if of_grammar or not e.model_was_right}
    return [e for e in review.errors if e.model_was_right == of_grammar and e.key in right]


def _by_loss(change: Estimate, least: float) -> Verdict:
    """The loss shows a change long before the count of errors does."""
    if change.margin is None or abs(change.mean) <= max(change.margin, least):
        return None
    return "better" if change.mean < 0 else "worse"


def _by_count(gained: int, lost: int) -> Verdict:
    """A sign test, at two standard errors."""
    if abs(gained - lost) <= 2 * sqrt(gained + lost):
        return None
    return "better" if gained > lost else "worse"
