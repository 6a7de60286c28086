"""The `task` block."""

from typing import Literal

from attrs import frozen

from genc.compiler.plans.entries import BlockPlan, DataFile, Dataset, Sampled, Size


@frozen(kw_only=True)
class TaskPlan(BlockPlan):
    kind: Literal["seq2seq", "classify", "tag", "tuples"]
    train: DataFile | Sampled | None = None
    dev: DataFile | Sampled | None = None
    test: DataFile | Sampled | None = None
    data: Dataset | None = None
    input: str = "text"
    target: str = "target"
    shots: Size | None = None
    metric: str | None = None
