"""The `train` and `tune` blocks."""

from typing import Literal

from attrs import frozen

from genc.compiler.plans.entries import BlockPlan, Count, NonNegative, Positive, Share, Size


@frozen(kw_only=True)
class TrainPlan(BlockPlan):
    steps: Size = 600
    batch: Size = 32
    real: Share = 0.25
    warmup: Count = 0
    optimizer: Literal["sgd", "adam", "adagrad", "rmsprop"] = "adam"
    lr: Positive | None = None
    l2: NonNegative = 0.0
    repeats: Size = 1
    seed: Count = 0
    compare: tuple[str, ...] = ("real", "fixed", "tuned")


@frozen(kw_only=True)
class TunePlan(BlockPlan):
    kind: Literal["auto", "genere", "blackbox", "realism", "align", "none"] = "auto"
    lr: Positive | None = None
    baseline: Share = 0.98
    prior: NonNegative | None = None
