"""The train, dev and test examples of one repeat of an experiment."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import ceil
from random import Random
from typing import NoReturn, assert_never

from attrs import field, frozen

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import DataFile, Dataset, Sampled
from genc.compiler.plans.task import TaskPlan
from genc.dsl.diagnostics import error
from genc.runtime.data.datasets import read_dataset
from genc.runtime.data.datasets.benchmark import Split
from genc.runtime.data.inputs import read_unlabelled
from genc.runtime.data.reading import read_examples
from genc.runtime.data.writing import untraced
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import get_task
from genc.runtime.text.forms import comparison_key

_HELD_OUT_SHARE = 0.2
_HELD_OUT_MOST = 1000
_CLOSED = "give `test` other texts; if the task has only so many texts, write `closed = true`"


@frozen
class Splits:
    train: list[Example]
    dev: list[Example]
    test: list[Example] | None
    """None if the task has no test data, or if `train { evaluate = false }` keeps it closed."""
    unlabelled: Sequence[str] = ()
    """Without the texts of dev and test."""
    guarded: frozenset[Split] = frozenset({"dev", "test"})
    """The splits whose texts are kept out of training."""
    removed: Mapping[str, int] = field(factory=dict)
    """How many examples each split lost because another has their text, as in `test in train`."""


def load_splits(compiled: Compiled, repeat: int = 0) -> Splits:
    """Each repeat has its own shots, held-out part and sampled train and dev; test is shared."""
    task, removed = task_of(compiled), Counter[str]()
    train, dev = _train_and_dev(compiled, repeat, removed)
    test = _read(compiled, "test", seed="test") if compiled.plan.train.evaluate else None
    if test and "test" in _guarded(task):
        train = _without(test, train, removed, "test in train")
        dev = _without(test, dev, removed, "test in dev")
        if not train:
            message = "every training text is also in `test`, so no score would be true"
            raise error("leak", message, task.at("test"), _CLOSED)
        if not dev:
            train, dev = hold_out(train, task, Random(f"again/{repeat}"))
    held_out = {comparison_key(example.text) for example in (*dev, *(test or ()))}
    unlabelled = [text for text in read_unlabelled(task) if comparison_key(text) not in held_out]
    return Splits(train, dev, test, unlabelled, _guarded(task), dict(+removed))


def load_train(compiled: Compiled) -> list[Example]:
    """What `real` and `values` see outside an experiment: the first repeat's training examples."""
    return _train_and_dev(compiled, 0, Counter())[0]


def task_of(compiled: Compiled) -> TaskPlan:
    if compiled.plan.task is None:
        message = f"{compiled.source.name} has no `task` block to say where its real data is"
        raise error("no-task", message, fix='add one: `task classify { train = "train.jsonl" }`')
    return compiled.plan.task


def _train_and_dev(
    compiled: Compiled, repeat: int, removed: Counter[str]
) -> tuple[list[Example], list[Example]]:
    task, seed = task_of(compiled), f"{compiled.plan.train.seed}/{repeat}"
    train, dev = _read(compiled, "train", f"train/{seed}"), _read(compiled, "dev", f"dev/{seed}")
    if train is None:
        fix = 'add `train = "train.jsonl"`, `train = sample(rule, 50)` or `data = dataset("snips")`'
        raise error("no-data", "this task has no training data", task.at(), fix)
    random = Random(f"split/{seed}")
    if dev and "dev" in _guarded(task) and not task.shots:
        dev = _without(train, dev, removed, "train in dev")
    if not dev:
        train, dev = hold_out(train, task, random)
    train, dev = _shots(train, task, random), _shots(dev, task, random)
    if task.shots and "dev" in _guarded(task):  # Only the shots are trained on.
        dev = _without(train, dev, removed, "train in dev")
    return (train, dev) if dev else hold_out(train, task, random)


def _guarded(task: TaskPlan) -> frozenset[Split]:
    """A rule that is sampled for a split has only so many texts, and training will meet them."""
    origins: dict[Split, object] = {"dev": task.dev or task.train, "test": task.test}
    closed = {split: isinstance(origin, Sampled) for split, origin in origins.items()}
    return frozenset(s for s in origins if not (closed[s] if task.closed is None else task.closed))


def _without(
    others: Sequence[Example], examples: list[Example], removed: Counter[str], cause: str
) -> list[Example]:
    keys = {comparison_key(example.text) for example in others}
    kept = [example for example in examples if comparison_key(example.text) not in keys]
    removed[cause] += len(examples) - len(kept)
    return kept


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
    keys = [comparison_key(example.text) for example in examples]
    distinct = list(dict(zip(keys, examples, strict=True)).values())
    share = min(_HELD_OUT_SHARE, _HELD_OUT_MOST / len(distinct))
    shots, held = task.shots or 0, set[str]()
    for group in _by_label(distinct, task):
        count = max(ceil(share * len(group)), min(shots, len(group) - shots))
        chosen = random.sample(group, min(count, len(group) - 1))
        held.update(comparison_key(example.text) for example in chosen)
    if not held:
        message = "there is no `dev` data, and too little training data to hold some out"
        raise error("no-data", message, task.at("train"), "give each label two examples or more")
    keyed = list(zip(keys, examples, strict=True))
    return [e for key, e in keyed if key not in held], [e for key, e in keyed if key in held]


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
