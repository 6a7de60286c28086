"""What unlabelled text adds to the `tuned` arm of some rows of bench/results.py.

    python bench/growing.py [ROW...] [--ways W...] [--repeats 3] [--jobs 1] [--on test] [--out FILE]

The data is read from $GENC_DATA_DIR. Each result is appended to FILE as it comes, and one that is
there already, or in results.jsonl, is not measured again. The ways:

    without        no unlabelled text
    with           up to 10,000 unlabelled texts
    mixed          half of those, and as many from another domain
    self-training  for spans: a model of the real examples labels the texts, and there is no grammar

`--on dev` scores on labelled texts that are set aside from the unlabelled ones.
"""

import argparse
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from time import process_time

import torch
from attrs import evolve
from results import DATA, FOLDS, ROWS, loaded, saved

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import load_splits
from genc.runtime.harvesting.selection import surest, to_read
from genc.runtime.specs import compile_text
from genc.runtime.tasks import get_task
from genc.runtime.training.arm import train_arm
from genc.runtime.training.defaults import settled
from genc.runtime.training.harvest import MOST_TAGGED, SPANS_KEPT, harvest

WAYS = ["without", "with", "mixed", "self-training"]
KEY = ("set", "way", "repeat", "on")
UNLABELLED, DEV = 10_000, 700

SETS = {
    "snips-draft": (["snips/train"], "banking77/train"),
    "restaurant8k": (["restaurant8k/train_0.json"], "clinc150/train"),
    "buses": (["dstc8/Buses_1/train_0.json"], "banking77/train"),
    "events": (["dstc8/Events_1/train_0.json"], "banking77/train"),
    "snips": (["snips/train"], "banking77/train"),
    "banking77": (["banking77/train"], "clinc150/train"),
    "clinc150": (["clinc150/train"], "snips/train"),
    "hotels": (FOLDS[2:11], "banking77/train"),
}
"""For each row, the files whose labels are dropped, and text from another domain."""


def kind_of(name):
    return getattr(ROWS[name].spec, "kind", "tag")


def read(names, kind):
    return read_examples([DATA / name for name in names], TaskPlan(kind=kind))


def written(entry, records, folder):
    """The override that gives a task these records."""
    path = folder / f"{entry}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return f"task.{entry}={json.dumps(str(path))}"


def overrides(name, way, repeat, on, folder):
    own, foreign = SETS[name]
    rest = read(own, kind_of(name))
    Random("rest").shuffle(rest)
    aside = min(DEV, len(rest) // 3) if on == "dev" else 0
    if aside:
        yield written("test", (example.record() for example in rest[:aside]), folder)
    texts = [example.text for example in rest[aside:][:UNLABELLED]]
    if way == "mixed":
        others = [example.text for example in read([foreign], "classify")]
        texts = texts[: len(texts) // 2] + Random(repeat).sample(others, len(texts) // 2)
    if way != "without":
        yield written("unlabelled", ({"text": text} for text in texts), folder)


def self_trained(compiled, splits, repeat):
    """With as many texts and steps as a harvest has, and the real examples keep their share."""
    plan = settled(compiled.plan, splits)
    task, longer = get_task(plan.task), [*compiled.overrides, f"train.steps={plan.train.steps}"]
    texts = to_read(splits.unlabelled, splits.train, MOST_TAGGED, f"self-training/{repeat}")
    outcome, real = train_arm(compiled, splits, "real", repeat), [*splits.train, *splits.dev]
    kept = surest(outcome.model.predict_raw([*map(Example, texts)]), task, SPANS_KEPT)
    copies = round(len(kept) / len(real) * plan.train.real / (1 - plan.train.real))
    splits = evolve(splits, train=[*real * max(1, copies), *kept])
    return train_arm(compile_text(compiled.source, longer), splits, "real", repeat)


def measure(name, way, repeat, on):
    torch.set_num_threads(1)
    with (
        TemporaryDirectory() as folder,
        loaded(name, repeat, [*overrides(name, way, repeat, on, Path(folder))]) as compiled,
    ):
        splits, start, note = load_splits(compiled, repeat), process_time(), ""
        if way == "self-training":
            outcome = self_trained(compiled, splits, repeat)
        else:
            if way != "without":
                grown = harvest(compiled, splits, repeat)
                compiled, note = grown.compiled, grown.note
            outcome = train_arm(compiled, splits, "tuned", repeat)
    return {
        **dict(zip(KEY, (name, way, repeat, on), strict=True)),
        "score": round(100 * outcome.test.score, 2),
        "seconds": round(process_time() - start),
        "note": note,
    }


def show(results, on):
    print("| Set |", " | ".join(WAYS), "|\n|---|" + "--:|" * len(WAYS))
    cells = defaultdict(list)
    for result in results:
        cells[result["set"], result["way"], result["on"]].append(result)
    for name in SETS:
        row = [cells[name, way, on] for way in WAYS]
        if any(row):
            print(f"| {name} |", " | ".join(map(_cell, row)), "|")


def _cell(results):
    return f"{fmean(each['score'] for each in results):.1f} ({len(results)})" if results else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*SETS], metavar="ROW", help=", ".join(SETS))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--on", choices=["dev", "test"], default="test")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    options = parser.parse_args()
    lines = options.out.read_text().splitlines() if options.out.exists() else []
    results = [json.loads(line) for line in lines]
    results += [
        dict(zip(KEY, (name, "without", repeat, "test"), strict=True), score=100 * each["test"])
        for name in SETS
        for repeat, each in saved(name, "tuned").items()
    ]
    done = {tuple(result[key] for key in KEY) for result in results}
    wanted = [
        (name, way, repeat, options.on)
        for repeat, name, way in product(range(options.repeats), options.sets, options.ways)
        if way != "self-training" or kind_of(name) == "tag"
    ]
    # A process for each, so that none finds its texts encoded already.
    with ProcessPoolExecutor(options.jobs, max_tasks_per_child=1) as pool:
        jobs = [pool.submit(measure, *key) for key in wanted if key not in done]
        for job in as_completed(jobs):
            results.append(job.result())
            with options.out.open("a") as file:
                print(json.dumps(results[-1]), file=file)
    show(results, options.on)


if __name__ == "__main__":
    main()
