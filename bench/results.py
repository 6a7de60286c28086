"""Measures the rows of docs/results.md, and prints its tables.

    python bench/results.py measure [ROW ...] [--arms real fixed] [--repeats 3]
    python bench/results.py show

Each arm of each repeat is trained as `genc run` would train it, on one thread, and is added to
results.jsonl as soon as it ends. What is already there is not measured again. A spec's settings
were chosen for its generator, so `real` first gets a search of its own, on dev.
"""

import json
import re
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from time import process_time
from typing import Any

import torch
from attrs import frozen

from genc.compiler.pipeline import Compiled
from genc.runtime.data.splits import load_splits
from genc.runtime.experiment.intervals import estimate
from genc.runtime.learning.arm import train_arm
from genc.runtime.specs import load_spec

SPECS = Path(__file__).parents[1] / "specs"
RESULTS = Path(__file__).with_suffix(".jsonl")
MAIN_ARMS = ("real", "fixed", "genere", "auto")
LONGER = "fixed, twice the steps"
ARMS = (*MAIN_ARMS, LONGER, "generated")

SEARCH = (
    (),
    ("model.dropout=0.4", "model.word_dropout=0.3"),
    ("model.dropout=0.2", "model.word_dropout=0.1", "train.lr=0.005", "train.decay=0.8"),
    ("model.dropout=0.5", "model.word_dropout=0.1", "train.lr=0.01", "train.decay=0.8"),
)
SEARCH_STEPS = 600
"""Dozens of passes over the real examples. The spec's own number is tried too."""

Result = dict[str, Any]


@frozen
class Row:
    spec: str
    overrides: tuple[str, ...] = ()
    arms: tuple[str, ...] = (*MAIN_ARMS, LONGER)
    metrics: tuple[str, ...] = ()
    """Those to show besides the task's own."""


VECTORS = 'model.embeddings="sentence-transformers/all-MiniLM-L6-v2"'
OPINIONS = ("sentiment_accuracy", "aspect_f1_multi", "sentiment_accuracy_multi", "f1")

SCRIPTED = 'simulator="scripted"'

ROWS = {
    "snips": Row("snips.gen"),
    "snips-50": Row("snips.gen", ("task.shots=50",), ("real",)),
    "ai2": Row("word_problems.gen", (), MAIN_ARMS),
    "illinois": Row("word_problems.gen", ('collection="illinois"',), MAIN_ARMS),
    "commoncore": Row("word_problems.gen", ('collection="commoncore"',), MAIN_ARMS),
    "sentihood": Row("sentihood.gen", metrics=OPINIONS),
    "sentihood-vectors": Row("sentihood.gen", (VECTORS,), MAIN_ARMS, OPINIONS),
    "relations": Row("relations.gen"),
    "relations-vectors": Row("relations.gen", (VECTORS,), MAIN_ARMS),
    "babi-1": Row("babi.gen", ("facts=1",), MAIN_ARMS),
    "babi-2": Row("babi.gen", (), MAIN_ARMS),
    "babi-3": Row("babi.gen", ("facts=3",), MAIN_ARMS),
    "dialogue": Row("dialogue.gen", (), ARMS),
    "dialogue-scripted": Row("dialogue.gen", (SCRIPTED,), ("fixed", "generated")),
    "dialogue-acts": Row("dialogue_acts.gen"),
}


def load(name: str, *overrides: str) -> Compiled:
    return load_spec(SPECS / ROWS[name].spec, [*ROWS[name].overrides, *overrides])


def try_on_dev(name: str, candidate: int) -> Result:
    """The first repeat's examples serve the search, as they served the grammar's author."""
    overrides = list(SEARCH[candidate])
    if overrides and load(name).plan.train.steps > SEARCH_STEPS:
        overrides.append(f"train.steps={SEARCH_STEPS}")
    compiled = load(name, *overrides, "train.evaluate=false", 'train.compare=["real"]')
    dev = round(train_arm(compiled, load_splits(compiled), "real", 0).dev, 4)
    return {"row": name, "arm": "search", "repeat": candidate, "dev": dev, "set": overrides}


def best_for_real(name: str) -> list[str]:
    """Of settings that tie, the last and quickest."""
    tried = saved(name, "search")
    return tried[max(tried, key=lambda each: (tried[each]["dev"], each))]["set"] if tried else []


def measure(name: str, arm: str, repeat: int) -> Result:
    compiled = load(name, *(best_for_real(name) if arm == "real" else ()))
    if arm == LONGER:
        compiled = load(name, f"train.steps={2 * compiled.plan.train.steps}")
    splits = load_splits(compiled, repeat)
    started = process_time()
    outcome = train_arm(compiled, splits, "fixed" if arm == LONGER else arm, repeat)
    assert outcome.test, "every benchmark has a test set"
    return {
        "row": name,
        "arm": arm,
        "repeat": repeat,
        "cpu_seconds": round(process_time() - started, 1),
        "leaked": outcome.leaked,
        "dev": round(outcome.dev, 4),
        "test": round(outcome.test.score, 4),
        **{metric: round(outcome.test.scores[metric], 4) for metric in ROWS[name].metrics},
    }


def saved(name: str, arm: str) -> dict[int, Result]:
    """The results so far, by repeat."""
    results = map(json.loads, RESULTS.read_text().splitlines() if RESULTS.exists() else [])
    return {each["repeat"]: each for each in results if (each["row"], each["arm"]) == (name, arm)}


def measure_missing(names: Sequence[str], arms: Sequence[str], repeats: int) -> None:
    torch.set_num_threads(1)
    for repeat, name, arm in product(range(repeats), names, arms):
        if arm in ROWS[name].arms and repeat not in saved(name, arm):
            if arm == "real":
                search_missing(name)
            save(measure(name, arm, repeat))


def search_missing(name: str) -> None:
    tried = saved(name, "search")
    for candidate in range(len(SEARCH)):
        if candidate not in tried:
            save(try_on_dev(name, candidate))


def save(result: Result) -> None:
    with RESULTS.open("a") as file:
        print(json.dumps(result), file=file)
    print(json.dumps(result), flush=True)


def score(name: str, arm: str, metric: str) -> str:
    if arm not in ROWS[name].arms:
        return ""
    scores = [result[metric] for result in saved(name, arm).values()]
    return f"{estimate(scores).show()} ({len(scores)})" if scores else "not measured"


def gain(name: str, arm: str, over: str) -> str:
    """Repeat by repeat, as the arms of a repeat share their examples and seeds."""
    ours, theirs = saved(name, arm), saved(name, over)
    gains = [ours[repeat]["test"] - theirs[repeat]["test"] for repeat in ours if repeat in theirs]
    return estimate(gains).show() if gains else "-"


def seconds(name: str, arm: str) -> str:
    times = [result["cpu_seconds"] for result in saved(name, arm).values()]
    return f"{fmean(times):.0f}" if times else "-"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def show() -> None:
    scores = (
        [name if metric == "test" else f"{name}: {metric}", *(score(name, a, metric) for a in ARMS)]
        for name, row in ROWS.items()
        for metric in ("test", *row.metrics)
    )
    pairs = [("fixed", "real"), ("auto", "real"), ("auto", "fixed"), ("auto", LONGER)]
    gains = (
        [name, *(gain(name, *pair) for pair in pairs), times]
        for name in ROWS
        for times in [" / ".join(seconds(name, arm) for arm in MAIN_ARMS)]
    )
    print(table(["Row", *map(heading, ARMS)], scores))
    print(table(["Row", *(" - ".join(map(heading, pair)) for pair in pairs), "CPU seconds"], gains))
    for name in filter(best_for_real, ROWS):
        print(f"{name}, real:", *best_for_real(name))


def heading(arm: str) -> str:
    return re.sub(r"^\w+", r"`\g<0>`", arm)


if __name__ == "__main__":
    parser = ArgumentParser(description="Measures the rows of docs/results.md.")
    parser.add_argument("action", choices=["measure", "show"])
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.action == "measure":
        measure_missing(arguments.rows, arguments.arms, arguments.repeats)
    show()
