"""Runs the suite of flawed simulators, and prints the table of `docs/method.md`.

    python bench/flawed/run.py [CASE...] [--arms auto genere] [--seeds 5] [--scores FILE]

Each case has a rule `oracle`: the right generator, used as it is written.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

import torch

from genc.dsl.source import Source
from genc.runtime.data.splits import load_splits
from genc.runtime.learning.arm import train_arm
from genc.runtime.specs import compile_text

FOLDER = Path(__file__).parent
YARDSTICKS = ["real", "fixed", "oracle"]

# These cases have one oracle and the same real data, so one run serves them all.
ALIKE = {"wrong_labels", "easy_member", "outvoted", "noisy", "already_right"}


def run_name(case: str, arm: str) -> str:
    if (case, arm) == ("already_right", "fixed"):
        arm = "oracle"
    return f"{'already_right' if case in ALIKE and arm in ('real', 'oracle') else case}/{arm}"


def score(name: str, seed: int) -> float:
    case, arm = name.split("/")
    path = FOLDER / f"{case}.gen"
    text = path.read_text()
    if arm == "oracle":
        text, arm = text.replace("\nstart =", "\nflawed =") + "start = oracle\n", "fixed"
    compiled = compile_text(Source(str(path), text))
    return train_arm(compiled, load_splits(compiled, seed), arm, seed).test.score


def scores(name: str, seeds: int, file: Path | None, known: dict[str, list[float]]) -> list[float]:
    found = known.setdefault(name, [])
    while len(found) < seeds:
        found.append(score(name, len(found)))
        if file:
            file.write_text(json.dumps(known))
    return found[:seeds]


def row(case: str, by_arm: dict[str, list[float]]) -> list[str]:
    mean = {arm: fmean(values) for arm, values in by_arm.items()}
    gap = mean["oracle"] - mean["fixed"]
    closed = f"{(mean['auto'] - mean['fixed']) / gap:.0%}" if gap > 0.01 else ""
    lead = mean["auto"] - max(mean["real"], mean["fixed"])
    return [f"`{case}`", *(f"{100 * m:.1f}" for m in mean.values()), closed, f"{100 * lead:+.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=sorted(p.stem for p in FOLDER.glob("*.gen")))
    parser.add_argument("--arms", nargs="*", default=[], help="rules to run beside auto")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--scores", type=Path, help="keeps each score, so a run can be resumed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    file, arms = options.scores, [*YARDSTICKS, *options.arms, "auto"]
    known = json.loads(file.read_text()) if file and file.exists() else {}
    print("| Case |", " | ".join(arms), "| Gap closed | Lead over `real` and `fixed` |")
    print("|---|" + "--:|" * (len(arms) + 2))
    for case in options.cases:
        by_arm = {arm: scores(run_name(case, arm), options.seeds, file, known) for arm in arms}
        print("|", " | ".join(row(case, by_arm)), "|", flush=True)


if __name__ == "__main__":
    main()
