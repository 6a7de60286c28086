"""What unlabelled text adds to the `tuned` arm.

    python bench/growing.py [SET...] [--ways W...] [--repeats 3] [--jobs 1] [--on test] [--out FILE]

The data is read from $GENC_DATA_DIR. Each result is appended to FILE as it comes, and one that is
there already is not measured again. The ways:

    without        no unlabelled text
    with           up to 10,000 unlabelled texts
    mixed          half of those, and as many from another domain
    self-training  for spans: a model of the real examples labels the texts, and there is no grammar

`--on dev` scores on labelled texts that are set aside from the unlabelled ones, and opens no test
file. Repeat 0 trains on the published few-shot file, if there is one, and the others on a sample.
"""

import argparse
import json
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from time import process_time

import torch
from attrs import evolve, frozen

from genc.compiler.example import Example
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.reading import read_examples
from genc.runtime.data.splits import load_splits
from genc.runtime.drafting.project import create, drafted
from genc.runtime.harvesting.selection import surest, to_read
from genc.runtime.specs import compile_text, load_spec
from genc.runtime.tasks import get_task
from genc.runtime.text.forms import comparison_key
from genc.runtime.training.arm import train_arm
from genc.runtime.training.defaults import settled
from genc.runtime.training.harvest import MOST_TAGGED, SPANS_KEPT, harvest

ROOT = Path(__file__).parents[1]
WAYS = ["without", "with", "mixed", "self-training"]
KEY = ("set", "way", "repeat", "on")
UNLABELLED, DEV = 10_000, 700


@frozen
class Set:
    kind: str
    few: str | None
    rest: str
    test: str
    foreign: str
    """Text from another domain."""
    spec: str | None = None
    """A hand-written spec, which draws its own shots. Otherwise the spec is a draft."""


def _dstc8(name):
    files = (f"dstc8/{name}/{file}.json" for file in ("train_4", "train_0", "test"))
    return Set("tag", *files, "banking77/train")


def _folds(numbers):
    return " ".join(f"nlupp/hotels/fold{number}.json" for number in numbers)


SETS = {
    "snips": Set("tag", None, "snips/train", "snips/test", "banking77/train"),
    "restaurant8k": Set(
        "tag", *(f"restaurant8k/{f}.json" for f in ("train_7", "train_0", "test")), "clinc150/train"
    ),
    "buses": _dstc8("Buses_1"),
    "events": _dstc8("Events_1"),
    "snips.gen": Set("tag", None, "snips/train", "snips/test", "banking77/train", "snips.gen"),
    "banking77": Set(
        "classify", "banking77/train_10", "banking77/train", "banking77/test", "clinc150/train"
    ),
    "clinc150": Set(
        "classify", "clinc150/train_10", "clinc150/train", "clinc150/test", "snips/train"
    ),
    "hotels": Set(
        "classify", _folds((0, 1)), _folds(range(2, 11)), _folds(range(11, 20)), "banking77/train"
    ),
}


def read(names, kind):
    paths = [Path(os.environ["GENC_DATA_DIR"], name) for name in names.split()]
    return read_examples(paths, TaskPlan(kind=kind))


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return [path]


def divide(data, repeat):
    """The labelled examples, those set aside as dev, and those whose labels are dropped."""
    rest = read(data.rest, data.kind)
    Random("rest").shuffle(rest)
    aside = min(DEV, len(rest) // 3)
    dev, rest = rest[:aside], rest[aside:]
    Random(repeat).shuffle(rest)
    few = read(data.few, data.kind) if data.few else []
    if not few or (repeat and isinstance(few[0].target, str)):
        by_label = defaultdict(list)
        for example in rest:
            by_label[example.target].append(example)
        few = [example for group in by_label.values() for example in group[:10]]
    elif repeat:
        few = rest[: len(few)]
    taken = {comparison_key(example.text) for example in few}
    return few, *([e for e in part if comparison_key(e.text) not in taken] for part in (dev, rest))


def make_spec(name, way, repeat, on, folder):
    """Writes a spec and its data into `folder`, and compiles it."""
    data = SETS[name]
    few, dev, rest = divide(data, repeat)
    texts = [example.text for example in (rest if on == "dev" else rest + dev)[:UNLABELLED]]
    if way == "mixed":
        foreign = [example.text for example in read(data.foreign, "classify")]
        texts = texts[: len(texts) // 2] + Random(0).sample(foreign, len(texts) // 2)
    scored = dev if on == "dev" else read(data.test, data.kind)
    files = {"test": write(folder / "test.jsonl", (example.record() for example in scored))}
    if way != "without":
        files["unlabelled"] = write(folder / "unlabelled.jsonl", ({"text": t} for t in texts))
    if data.spec:
        entries = [f"task.{key}={json.dumps(str(path))}" for key, (path,) in files.items()]
        return load_spec(ROOT / "specs" / data.spec, entries)
    files["train"] = write(folder / "few.jsonl", (example.record() for example in few))
    create(drafted(folder / "draft.gen", TaskPlan(kind=data.kind), files).files)
    return load_spec(folder / "draft.gen")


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
    with TemporaryDirectory() as folder:
        compiled = make_spec(name, way, repeat, on, Path(folder))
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
    if not results:
        return ""
    score, seconds = (fmean(each[key] for each in results) for key in ("score", "seconds"))
    return f"{score:.1f} ({len(results)} x {seconds:.0f} s)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=[*SETS], metavar="SET", help=", ".join(SETS))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--on", choices=["dev", "test"], default="test")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    options = parser.parse_args()
    lines = options.out.read_text().splitlines() if options.out.exists() else []
    results = [json.loads(line) for line in lines]
    done = {tuple(result[key] for key in KEY) for result in results}
    wanted = [
        (name, way, repeat, options.on)
        for repeat, name, way in product(range(options.repeats), options.sets, options.ways)
        if way != "self-training" or SETS[name].kind == "tag"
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
