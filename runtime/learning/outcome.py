"""What training one arm reports, as it goes and at the end. Importing this needs no torch."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING

from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.sites import Site, Weights
from genc.runtime.tuning.shares import shares

if TYPE_CHECKING:
    from genc.compiler.program import Program
    from genc.runtime.models import Model


@frozen
class Move:
    """An option's share of its site's weight, as written and now."""

    site: str
    option: str
    written: float
    now: float


@frozen
class Progress:
    """`loss` is the training loss per example; `dev` the latest dev score, if there is one yet."""

    step: int
    steps: int
    loss: float
    dev: float | None
    moved: Sequence[Move]


@frozen
class Point:
    """The state of training after `step` steps.

    `dev` is None once the model trains on dev. `real` is the share of real examples in a batch.
    """

    step: int
    loss: float
    dev: float | None
    real: float
    weights: Weights


@frozen
class Evaluation:
    """A model's results on the test set. `loss` is minus log p(y|x) per example."""

    score: float
    scores: dict[str, float]
    loss: float
    predictions: Sequence[Example]


@frozen
class Outcome:
    model: "Model"
    program: "Program"
    weights: Weights
    curve: Sequence[Point]
    """The learning curve, and with it the history of the weights."""
    dev: float
    """The chosen checkpoint's score, taken before the model trained on dev."""
    test: Evaluation | None
    """None without a test set, or with `evaluate = false`."""
    evidence: Sequence[float] | None
    """Per option, in standard errors: above 2 it helped on dev, below -2 it hurt.

    None where the arm's rule does not measure that.
    """
    gave_up: bool
    """Whether `auto` dropped the generator. The model and the curve are then those of `real`."""
    leaked: int
    """How many of the generated examples trained on had the text of a test example."""
    seconds: float


def largest_moves(sites: Sequence[Site], written: Weights, now: Weights, count: int) -> list[Move]:
    """The options whose share changed most, largest change first."""
    if now is written:
        return []

    def moves() -> Iterator[Move]:
        for site in sites:
            rows = zip(site.options, shares(site, written), shares(site, now), strict=True)
            yield from (Move(site.name, *row) for row in rows if abs(row[2] - row[1]) >= 0.005)

    return nlargest(count, moves(), key=lambda move: abs(move.now - move.written))
