"""The `model` block."""

from typing import Literal

from attrs import frozen

from genc.compiler.plans.entries import BlockPlan, Helper, Share, Size


@frozen(kw_only=True)
class ModelPlan(BlockPlan):
    kind: Literal["lstm", "gru", "transformer", "pretrained", "python"] = "lstm"
    hidden: Size = 64
    layers: Size = 1
    dropout: Share = 0.0
    attention: bool = True
    name: str | None = None
    build: Helper | None = None
