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
    unlabelled: DataFile | None = None
    data: Dataset | None = None
    input: str = "text"
    target: str = "target"
    spans: str = "spans"
    multilabel: bool = False
    """Set by data in which a target is a list of labels."""
    shots: Size | None = None
    metric: str | None = None
    closed: bool | None = None
    """Whether dev and test texts may come up in training. By default, only sampled ones may."""
