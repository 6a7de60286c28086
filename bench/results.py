"""Measures the rows of docs/results.md, and prints its tables.

    python bench/results.py measure [ROW ...] [--arms real fixed] [--repeats 3] [--jobs 2]
    python bench/results.py show

Each arm of each repeat is trained as `genc run` would train it, on one thread, and is added to
results.jsonl as soon as it ends. What is already there is not measured again. GENC_DATA_DIR must
hold the data, in the folders that the rows name.
"""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from os import environ
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
import torch
from attrs import evolve, frozen
from joblib import Parallel, delayed

from genc import Example
from genc.cli.main import main
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.inputs import read_texts
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import load_splits
from genc.runtime.experiment.intervals import estimate
from genc.runtime.specs import load_spec
from genc.runtime.tasks import get_task
from genc.runtime.tasks.tag import trimmed_spans
from genc.runtime.training.arm import train_arm
from genc.runtime.training.outcome import Outcome

SPECS = Path(__file__).parents[1] / "specs"
RESULTS = Path(__file__).with_suffix(".jsonl")
DATA = Path(environ.get("GENC_DATA_DIR", "."))
ARMS = ("real", "fixed", "tuned")

Result = dict[str, Any]


@frozen
class Draft:
    """What `genc new` is given. With `shots`, each repeat draws that many of each label."""

    kind: str
    train: Sequence[str]
    test: Sequence[str]
    shots: int = 0


@frozen
class Row:
    spec: str | Draft
    overrides: tuple[str, ...] = ()
    for_real: tuple[str, ...] = ()
    """A spec is set up for its generator. These settings suit the real examples alone."""
    metrics: tuple[str, ...] = ()
    """Those to show besides the task's own."""
    out_of_scope: str = ""


def shipped(kind: str, folder: str, train: str, test: str) -> Draft:
    return Draft(kind, [f"{folder}/{train}"], [f"{folder}/{test}"])


BANKING, CLINC = (
    shipped("classify", name, "train_10", "test") for name in ("banking77", "clinc150")
)
FOLDS = [f"nlupp/hotels/fold{number}.json" for number in range(20)]
LARGER = ('model.name="sentence-transformers/all-mpnet-base-v2"',)

DROPOUT = ("model.dropout=0.4", "model.word_dropout=0.3")
SLOW = ("model.dropout=0.2", "model.word_dropout=0.1", "train.lr=0.005", "train.decay=0.8")
FAST = ("model.dropout=0.5", "model.word_dropout=0.1", "train.lr=0.01", "train.decay=0.8")
SHORT = "train.steps=600"

ROWS = {
    "banking77": Row(BANKING),
    "clinc150": Row(CLINC, out_of_scope="clinc150/oos/test"),
    "hotels": Row(Draft("classify", FOLDS[:2], FOLDS[11:])),
    "restaurant8k": Row(shipped("tag", "restaurant8k", "train_7.json", "test.json")),
    "buses": Row(shipped("tag", "dstc8/Buses_1", "train_4.json", "test.json")),
    "events": Row(shipped("tag", "dstc8/Events_1", "train_4.json", "test.json")),
    "snips-draft": Row(
        Draft("tag", ["snips/train"], ["snips/test"], 10), metrics=("label_accuracy",)
    ),
    "banking77-mpnet": Row(BANKING, LARGER),
    "clinc150-mpnet": Row(CLINC, LARGER, out_of_scope="clinc150/oos/test"),
    "snips": Row("snips.gen", (), ("train.steps=175",)),
    "sentihood": Row("sentihood.gen", (), ("train.steps=300",), ("sentiment_accuracy",)),
    "relations": Row("relations.gen", (), ("train.steps=250",)),
    "relations-unseeded": Row("relations.gen", ("seeded=0",)),
    "ai2": Row("word_problems.gen", (), (*SLOW, SHORT)),
    "ai2-unseeded": Row("word_problems.gen", ("seeded=0",)),
    "illinois": Row("word_problems.gen", ('collection="illinois"',), (*FAST, SHORT)),
    "commoncore": Row("word_problems.gen", ('collection="commoncore"',), ("train.steps=1500",)),
    "babi-1": Row("babi.gen", ("facts=1",), SLOW),
    "babi-2": Row("babi.gen", (), ("train.steps=800",)),
    "babi-3": Row("babi.gen", ("facts=3",), (*DROPOUT, SHORT)),
    "dialogue": Row("dialogue.gen", (), (*DROPOUT, SHORT)),
    "dialogue-acts": Row("dialogue_acts.gen", (), (*DROPOUT, "train.steps=300")),
}


@contextmanager
def loaded(name: str, repeat: int = 0, overrides: Sequence[str] = ()) -> Iterator[Compiled]:
    row = ROWS[name]
    with TemporaryDirectory() as folder:
        is_written = isinstance(row.spec, str)
        path = SPECS / row.spec if is_written else drafted(row.spec, repeat, Path(folder, name))
        yield load_spec(path, [*row.overrides, *overrides])


def drafted(draft: Draft, repeat: int, stem: Path) -> Path:
    train, test = ([str(DATA / path) for path in paths] for paths in (draft.train, draft.test))
    if draft.shots:
        examples, few = read_examples([*map(Path, train)], TaskPlan(kind=draft.kind)), []
        for example in Random(f"draw {repeat}").sample(examples, len(examples)):
            few += [example] * (sum(each.target == example.target for each in few) < draft.shots)
        train = [f"{stem}.jsonl"]
        Path(train[0]).write_text("".join(f"{json.dumps(each.record())}\n" for each in few))
    assert main(["new", str(stem), "--task", draft.kind, "--from", *train, "--test", *test]) == 0
    return stem.with_suffix(".gen")


def measure(name: str, arm: str, repeat: int) -> Result:
    torch.set_num_threads(1)
    row = ROWS[name]
    with loaded(name, repeat, row.for_real if arm == "real" else ()) as compiled:
        splits = load_splits(compiled, repeat)
    started = process_time()
    outcome = train_arm(compiled, splits, arm, repeat)
    figures = {"dev": outcome.dev.score, "test": outcome.test.score}
    figures |= {metric: outcome.test.scores[metric] for metric in row.metrics}
    seconds = round(process_time() - started, 1)
    if isinstance(row.spec, Draft):
        figures |= confidence(outcome, row)
    return {
        "row": name,
        "arm": arm,
        "repeat": repeat,
        "cpu_seconds": seconds,
        "withheld": outcome.tally.withheld,
        "removed": sum(splits.removed.values()),
        **{key: round(value, 4) for key, value in figures.items()},
    }


def confidence(outcome: Outcome, row: Row) -> Result:
    """Of each span for `tag`, and otherwise of each target."""
    task = get_task(outcome.plan.task)
    pairs = list(zip(outcome.test.predictions, outcome.test.gold, strict=True))
    trials = [(found.confidence, task.has_right_target(found, gold)) for found, gold in pairs]
    if task.predicts_spans:
        trials = [
            (chance, span in trimmed_spans(gold))
            for found, gold in pairs
            for span, chance in zip(found.spans, found.span_confidences, strict=True)
        ]
    chances, right = np.array(trials, float).T
    bins = np.minimum(10 * chances, 9).astype(int)
    figures = {"calibration_error": np.abs(np.bincount(bins, chances - right)).sum() / len(bins)}
    if row.out_of_scope:
        texts = read_texts([DATA / row.out_of_scope], evolve(outcome.plan.task, input="text"))
        others = [each.confidence for each in outcome.model.predict([*map(Example, texts)])]
        figures["auroc"] = (1 + np.sign(np.subtract.outer(chances, others)).mean()) / 2
    return figures


def saved(name: str, arm: str) -> dict[int, Result]:
    """The results so far, by repeat."""
    results = map(json.loads, RESULTS.read_text().splitlines() if RESULTS.exists() else [])
    return {each["repeat"]: each for each in results if (each["row"], each["arm"]) == (name, arm)}


def measure_missing(names: Sequence[str], arms: Sequence[str], repeats: int, jobs: int) -> None:
    wanted = product(names, range(repeats), arms)
    calls = [delayed(measure)(n, arm, r) for n, r, arm in wanted if r not in saved(n, arm)]
    for result in Parallel(jobs, batch_size=1, return_as="generator_unordered")(calls):
        with RESULTS.open("a") as file:
            print(json.dumps(result), file=file)
        print(json.dumps(result), flush=True)


def cell(name: str, arm: str, metric: str) -> str:
    scores = [result[metric] for result in saved(name, arm).values() if metric in result]
    return estimate(scores).show() + f" ({len(scores)})" * (len(scores) > 1) if scores else ""


def seconds(name: str) -> str:
    times = ([result["cpu_seconds"] for result in saved(name, arm).values()] for arm in ARMS)
    return " / ".join(f"{fmean(each):.0f}" if each else "-" for each in times)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def show() -> None:
    rows = (
        [
            name if metric == "test" else f"{name}: {metric}",
            *cells,
            seconds(name) * (metric == "test"),
        ]
        for name, row in ROWS.items()
        for metric in ("test", *row.metrics, "calibration_error", "auroc")
        if any(cells := [cell(name, arm, metric) for arm in ARMS])
    )
    print(table(["Row", *(f"`{arm}`" for arm in ARMS), "CPU seconds"], rows))


if __name__ == "__main__":
    parser = ArgumentParser(description="Measures the rows of docs/results.md.")
    parser.add_argument("action", choices=["measure", "show"])
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--arms", nargs="+", default=ARMS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.action == "measure":
        measure_missing(arguments.rows, arguments.arms, arguments.repeats, arguments.jobs)
    show()
