"""Scores an unedited `genc new --from` draft on SNIPS, for docs/drafting.md.

    python bench/drafting.py [--draws 3] [--shots 10] [--on test|rest]

Each draw takes `shots` training utterances per intent, and no dev set: the draft holds a fifth of
them out. `--on rest` scores on other training utterances, which is how to try a change.
"""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

import torch
from attrs import evolve

from genc.compiler.example import Example
from genc.compiler.plans.entries import Dataset
from genc.compiler.plans.task import TaskPlan
from genc.runtime.data.datasets import read_dataset
from genc.runtime.data.splits import load_splits
from genc.runtime.data.writing import write_examples
from genc.runtime.drafting.project import create, drafted
from genc.runtime.learning.arm import train_arm
from genc.runtime.specs import load_spec

SNIPS = Dataset("snips", {})
ARMS = ("real", "fixed", "tuned")


def draw(seed: int, shots: int) -> tuple[list[Example], list[Example]]:
    """The user's examples, and a thousand others."""
    few, rest = [], []
    examples = read_dataset(SNIPS, "train") or []
    for example in Random(f"draw {seed}").sample(examples, len(examples)):
        is_wanted = sum(kept.target == example.target for kept in few) < shots
        (few if is_wanted else rest).append(example)
    return few, rest[:1000]


def score(few: Sequence[Example], test: list[Example], folder: Path) -> dict[str, float]:
    with (data := folder / "data.jsonl").open("wb") as out:
        write_examples([few], "jsonl", out)
    create(drafted(spec := folder / "draft.gen", TaskPlan(kind="tag"), data))
    compiled = load_spec(spec)
    splits = evolve(load_splits(compiled), test=test)
    return {arm: 100 * train_arm(compiled, splits, arm, 0).test.score for arm in ARMS}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--shots", type=int, default=10)
    parser.add_argument("--on", choices=["test", "rest"], default="test")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rows = []
    for seed in range(arguments.draws):
        few, rest = draw(seed, arguments.shots)
        test = rest if arguments.on == "rest" else read_dataset(SNIPS, "test") or []
        with TemporaryDirectory() as folder:
            rows.append(score(few, test, Path(folder)))
        print(f"draw {seed}", *(f"{arm} {rows[-1][arm]:.1f}" for arm in ARMS), flush=True)
    print("mean  ", *(f"{arm} {fmean(row[arm] for row in rows):.1f}" for arm in ARMS))


if __name__ == "__main__":
    main()
