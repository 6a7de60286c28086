"""A review in words and rows, for the terminal and the page alike."""

from collections.abc import Iterator

from genc.runtime.review.records import NOTHING, Cause, Error, Place, Review

CAUSES: dict[Cause, tuple[str, str]] = {
    "says otherwise": ("The grammar says otherwise", "Correct the rule."),
    "wrong label": ("The label looks wrong", "Check it, and correct the data if so."),
    "cannot say": ("The grammar cannot say it", "Add these words, and others like them."),
    "model failed": ("The model failed", "Add more ways to say the same, or label more texts."),
}
"""Each with its title and its remedy."""


def headline(review: Review) -> str:
    wrong, count = sum(not each.model_was_right for each in review.errors), len(review.keys)
    if review.score is None:
        return f"{wrong:,} of {count:,} held-out examples get less than even odds for their target"
    score = f"{review.metric} {100 * review.score:.1f}"
    return f"Held-out {score}, with errors in {wrong:,} of {count:,} labelled examples"


def method(review: Review) -> str:
    return (
        f"Predicted by {review.model}, from the spec as written, without the example itself or "
        "any generated one that quotes it. Test is not used."
    )


def by_cause(review: Review) -> Iterator[tuple[str, str, list[Error]]]:
    """The title, the remedy and the errors of each cause that has some."""
    for cause, (title, remedy) in CAUSES.items():
        if errors := [each for each in review.errors if each.cause == cause]:
            yield title, remedy, errors


def score_rows(review: Review) -> list[list[str]]:
    """Header first."""
    rows = [[_kinds({each.kind for each in review.scores}), "count", "precision", "recall", "F1"]]
    for each in review.scores:
        shares = (_percent(each.right, whole) for whole in (each.predicted, each.gold))
        rows.append([each.name, f"{each.gold:,}", *shares, f"{100 * each.f1:.0f}"])
    return rows


def confusion_rows(review: Review) -> list[list[str]]:
    """Header first."""
    rows = [["right", "predicted", "count"]]
    for each in review.confusions:
        names = (f"(no {each.kind})" if n == NOTHING else n for n in (each.gold, each.predicted))
        rows.append([*names, f"{each.count:,}"])
    return rows


def place(at: Place) -> str:
    return f"{at.file}:{at.line}"


def _kinds(kinds: set[str]) -> str:
    return " or ".join(sorted(kinds))


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.0f}" if whole else "-"
