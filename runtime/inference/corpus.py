"""The real texts that a grammar may be fitted to and measured on. Dev and test are never there."""

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.runtime.data.splits import load_splits, load_train, task_of


def real_data(compiled: Compiled) -> tuple[list[Example], list[str]]:
    """The first repeat's training examples, and the task's unlabelled texts."""
    if task_of(compiled).unlabelled is None:
        return load_train(compiled), []
    splits = load_splits(compiled)  # It opens test, to leave its texts out of the unlabelled ones.
    return splits.train, list(splits.unlabelled)
