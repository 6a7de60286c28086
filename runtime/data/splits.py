"""The train, dev and test examples of one repeat of an experiment."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from random import Random
from typing import NoReturn, assert_never

from attrs import frozen

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import DataFile, Dataset, Sampled
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.data.datasets import read_dataset
from genc.runtime.data.datasets.benchmark import Split
from genc.runtime.data.reading import read_examples
from genc.runtime.data.writing import untraced
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import get_task

_HELD_OUT_SHARE = 0.2
_HELD_OUT_MOST = 1000


@frozen
class Splits:
    train: list[Example]
    dev: list[Example]
    test: list[Example] | None
    """None if the task has no test data, or if `train { evaluate = false }` keeps it closed."""


def load_splits(compiled: Compiled, repeat: int = 0) -> Splits:
    """Each repeat has its own shots, held-out part and sampled train and dev; test is shared."""
    train, dev = _train_and_dev(compiled, repeat)
    test = _read(compiled, "test", seed="test") if compiled.plan.train.evaluate else None
    return Splits(train, dev, test)


def load_train(compiled: Compiled) -> list[Example]:
    """What `real` and `values` see outside an experiment: the first repeat's training examples."""
    return _train_and_dev(compiled, repeat=0)[0]


def task_of(compiled: Compiled) -> TaskPlan:
    if compiled.plan.task is None:
        message = f"{compiled.source.name} has no `task` block to say where its real data is"
        raise error("no-task", message, fix='add one: `task classify { train = "train.jsonl" }`')
    return compiled.plan.task


def _train_and_dev(compiled: Compiled, repeat: int) -> tuple[list[Example], list[Example]]:
    task, seed = task_of(compiled), f"{compiled.plan.train.seed}/{repeat}"
    train, dev = _read(compiled, "train", f"train/{seed}"), _read(compiled, "dev", f"dev/{seed}")
    if train is None:
        fix = 'add `train = "train.jsonl"`, `train = sample(rule, 50)` or `data = dataset("snips")`'
        raise error("no-data", "this task has no training data", task.at(), fix)
    random = Random(f"split/{seed}")
    if dev is None:
        train, dev = hold_out(train, task, random)
    return _shots(train, task, random), _shots(dev, task, random)


def _read(compiled: Compiled, split: Split, seed: str) -> list[Example] | None:
    task = task_of(compiled)
    origin: DataFile | Sampled | Dataset | None = getattr(task, split) or task.data
    match origin:
        case None:
            return None
        case DataFile(paths):
            return read_examples(paths, task, task.at(split), may_lack_spans=split == "dev")
        case Sampled():
            return _fitting(_sample(compiled, origin, split, seed), task, split)
        case Dataset():
            examples = read_dataset(origin, split, task.at("data"))
            return examples and _fitting(examples, task, "data")
        case _:
            assert_never(origin)


def _sample(compiled: Compiled, origin: Sampled, split: Split, seed: str) -> list[Example]:
    def circular() -> NoReturn:
        message = f"`{origin.rule}` makes the real data, so it cannot use `real` or `values`"
        at = task_of(compiled).at(split)
        raise error("circular-data", message, at, "sample a rule that stands on its own")

    sampler = Sampler(compiled.link(circular, origin.rule), traced=False)
    return list(untraced(sampler.draw(origin.count, seed)))


def _fitting(examples: list[Example], task: TaskPlan, key: str) -> list[Example]:
    misfit = get_task(task).misfit
    for example in examples:
        if reason := misfit(example):
            message = f"{example.text!r:.80} does not fit the task: {reason}"
            raise error("misfit", message, task.at(key), "change the data, or the kind of the task")
    if key != "dev" and get_task(task).predicts_spans and not any(e.spans for e in examples):
        fix = "mark spans with `@label`, or use `classify` for labels alone"
        raise error("no-spans", "there is no span in this data", task.at(key), fix)
    return examples


def hold_out(
    examples: list[Example], task: TaskPlan, random: Random
) -> tuple[list[Example], list[Example]]:
    """Sets aside a share of each label for dev. Copies of a text stay on one side."""
    distinct = list({example.text: example for example in examples}.values())
    share = min(_HELD_OUT_SHARE, _HELD_OUT_MOST / len(distinct))
    shots, held = task.shots or 0, set[str]()
    for group in _by_label(distinct, task):
        count = max(ceil(share * len(group)), min(shots, len(group) - shots))
        held.update(example.text for example in random.sample(group, min(count, len(group) - 1)))
    if not held:
        message = "there is no `dev` data, and too little training data to hold some out"
        raise error("no-data", message, task.at("train"), "give each label two examples or more")
    return [e for e in examples if e.text not in held], [e for e in examples if e.text in held]


def _shots(examples: list[Example], task: TaskPlan, random: Random) -> list[Example]:
    if (shots := task.shots) is None:
        return examples
    groups = _by_label(examples, task)
    return [e for group in groups for e in random.sample(group, min(shots, len(group)))]


def _by_label(examples: Sequence[Example], task: TaskPlan) -> list[list[Example]]:
    groups, stratum = defaultdict(list), get_task(task).stratum
    for example in examples:
        groups[stratum(example)].append(example)
    return list(groups.values())
