"""What training one arm reports, as it goes and at the end. Importing this needs no torch."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING

from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.plans.plan import Plan
from genc.compiler.program import Program
from genc.compiler.sites import Site, Weights
from genc.runtime.tasks.prediction import Prediction
from genc.runtime.training.gate import Tally
from genc.runtime.tuning.shares import shares

if TYPE_CHECKING:
    from genc.runtime.models.model import Model
    from genc.runtime.tuning.verdicts import Finding

LEAST_MOVE = 0.005
"""An option whose share changes by less counts as unmoved."""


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
    loss: float | None
    dev: float | None
    moved: Sequence[Move]
    doing: str = "fitting"
    """What goes on while there is no loss."""


@frozen
class Measurement:
    """Of training after `step` steps. `dev` is None once the model trains on dev."""

    step: int
    loss: float
    dev: float | None
    weights: Weights


@frozen
class Evaluation:
    """A model's results on examples that it has not trained on."""

    score: float
    scores: dict[str, float]
    predictions: Sequence[Prediction]
    gold: Sequence[Example]


@frozen
class Outcome:
    plan: Plan
    """With its defaults settled."""
    model: "Model"
    program: Program
    weights: Weights
    settings: Mapping[str, object]
    """The entries of `train` that tuning chose, such as `train.real`."""
    share: float
    """Of real examples in training."""
    findings: "Mapping[int, Finding]"
    """What the real examples say of each option, by its number, if the method measures that."""
    curve: Sequence[Measurement]
    """The learning curve, and with it the history of the weights. Empty for `model kernel`."""
    dev: Evaluation
    """Taken before the model trained on dev."""
    steered: bool
    """Whether those dev examples steered the generator."""
    test: Evaluation | None
    """None without a test set, or with `evaluate = false`."""
    test_loss: float | None
    """Minus log p(y|x) per example."""
    tally: Tally
    seconds: float


def largest_moves(sites: Sequence[Site], written: Weights, now: Weights, count: int) -> list[Move]:
    """The options whose share changed most, largest change first."""
    if now is written:
        return []

    def moves() -> Iterator[Move]:
        for site in sites:
            rows = zip(site.options, shares(site, written), shares(site, now), strict=True)
            yield from (Move(site.name, *row) for row in rows if abs(row[2] - row[1]) >= LEAST_MOVE)

    return nlargest(count, moves(), key=lambda move: abs(move.now - move.written))
