"""The `train` and `tune` blocks."""

from typing import Literal, get_args

from attrs import frozen

from genc.compiler.plans.entries import BlockPlan, Count, NonNegative, Positive, Share, Size
from genc.dsl.diagnostics import error, one_of

Optimizer = Literal["sgd", "adam", "adagrad", "rmsprop"]
Method = Literal["auto", "genere", "blackbox", "realism", "align", "none"]

ARMS: tuple[str, ...] = ("real", "generated", "fixed", "tuned", *get_args(Method))

_ASCENT = ("optimizer", "lr", "baseline", "prior")
ENTRIES_READ: dict[Method, tuple[str, ...]] = {
    "genere": (*_ASCENT, "entropy"),
    "align": (*_ASCENT, "entropy"),
    "realism": (*_ASCENT, "entropy", "realism"),
    "blackbox": (*_ASCENT, "sigma"),
}
"""The entries of `tune` that each method reads. The methods not listed read none."""


@frozen(kw_only=True)
class TrainPlan(BlockPlan):
    """These defaults suit a small model. A run adapts the unwritten ones to its model and data."""

    steps: Size = 600
    batch: Size = 32
    real: Share = 0.25
    warmup: Count = 0
    """Steps before `steps` in which the generator stays as written."""
    refit: Share = 0.25
    """The last share of `steps`, which train on dev too."""
    decay: Share = 0.25
    """The last share of `steps`, over which the learning rate falls to zero."""
    blend: Share = 0.0
    """The share of a model of the real examples alone in a fine-tuned model's final weights."""
    optimizer: Optimizer = "adam"
    lr: Positive | None = None
    l2: NonNegative = 0.0
    repeats: Size = 1
    seed: Count = 0
    compare: tuple[str, ...] = ("real", "fixed", "tuned")
    evaluate: bool = True
    """Whether to open the test set."""

    def __attrs_post_init__(self) -> None:
        at = self.at("compare")
        if not self.compare:
            raise error("no-arms", "`compare` names no arm", at, one_of("", ARMS))
        for arm in self.compare:
            if arm not in ARMS:
                raise error("unknown-arm", f"there is no arm `{arm}`", at, one_of(arm, ARMS))
            if self.compare.count(arm) > 1:
                raise error("repeated-arm", f"`compare` names `{arm}` twice", at, "remove one")
        if self.refit == 1:
            message = "`refit = 1` leaves no step before which dev can be scored"
            raise error("bad-refit", message, self.at("refit"), "use a share below 1")


@frozen(kw_only=True)
class TunePlan(BlockPlan):
    kind: Method = "auto"
    optimizer: Optimizer = "adam"
    lr: Positive = 0.05
    baseline: Share = 0.98
    prior: NonNegative = 0.0
    """The strength of an L2 pull towards the written weights."""
    entropy: NonNegative = 0.0
    sigma: Positive = 0.5
    """For `blackbox`: the size of its perturbations."""
    realism: NonNegative = 1.0
    """For `realism`: the weight of looking real, against that of being predictable."""
