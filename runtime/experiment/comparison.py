"""What an edit fixed and broke: two reviews, compared example by example."""

from typing import Literal

from attrs import frozen

from genc.dsl.diagnostics import error
from genc.runtime.experiment.intervals import Estimate, estimate
from genc.runtime.review.records import Error, Review

_LEAST_CHANGE = 0.02
"""As a share of the loss. Another sample of the same grammar can change it by as much."""


@frozen
class Comparison:
    before: Review
    after: Review
    shared: int
    """How many labelled examples both have, with the same answer. Only those are compared."""
    fixed: list[Error]
    broke: list[Error]
    change: Estimate
    """In the mean loss."""
    verdict: Literal["better", "worse"] | None


def compare(before: Review, after: Review) -> Comparison:
    """The verdict goes by the loss, which shows a change long before the count of errors does,
    and is withheld if that count points the other way."""
    if before.model != after.model:
        message = f"one review is by {before.model}, and the other by {after.model}"
        raise error("unlike-reviews", message, fix="give both specs the same `model` block")
    old, new = (dict(zip(each.keys, each.losses, strict=True)) for each in (before, after))
    if not (shared := [key for key in new if key in old]):
        message = "the two reviews have no labelled example in common"
        fix = "compare specs that have the same `train` and `dev`, `shots` and `seed`"
        raise error("unlike-reviews", message, fix=fix)
    was, now = ({e.key: e for e in r.errors if not e.model_was_right} for r in (before, after))
    fixed = [each for key, each in was.items() if key in new and key not in now]
    broke = [each for key, each in now.items() if key in old and key not in was]
    change = estimate([new[key] - old[key] for key in shared])
    least = _LEAST_CHANGE * sum(old[key] for key in shared) / len(shared)
    verdict: Literal["better", "worse"] | None = None
    if change.margin is not None and abs(change.mean) > max(change.margin, least):
        if change.mean < 0 and len(fixed) >= len(broke):
            verdict = "better"
        elif change.mean > 0 and len(broke) >= len(fixed):
            verdict = "worse"
    return Comparison(before, after, len(shared), fixed, broke, change, verdict)
