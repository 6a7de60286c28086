"""The real texts that a grammar may be fitted to and measured on. Dev and test are never there."""

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.runtime.data.inputs import read_unlabelled
from genc.runtime.data.splits import load_train, task_of


def real_data(compiled: Compiled) -> tuple[list[Example], list[str]]:
    """The first repeat's training examples, and the task's unlabelled texts."""
    return load_train(compiled), read_unlabelled(task_of(compiled))
