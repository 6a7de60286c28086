"""Training time against a hand-written PyTorch loop, as ratios of CPU time.

    python bench/training.py [SPEC...] [--rounds 3]

The loop has the same model, batches and steps, and like genc it builds a vocabulary, clips
gradients, scores dev, keeps the best checkpoint and scores test.
"""

import argparse
import copy
import random
from pathlib import Path
from statistics import median
from time import process_time

import torch

import genc
from genc.runtime.data.splits import load_splits
from genc.runtime.learning.arm import train_arm
from genc.runtime.models import build_model
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.tasks import get_task

ARMS = ["fixed", "genere", "auto"]


def hand_written(compiled, splits):
    plan, task = compiled.plan.train, get_task(compiled.plan.task)
    real = round(plan.real * plan.batch)
    sampler = Sampler(compiled.link(lambda: splits.train), traced=False)
    generated = sampler.draw(plan.steps * (plan.batch - real), 0)
    model = build_model(compiled.plan.task, compiled.plan.model, splits.train, generated)
    optimizer = torch.optim.Adam(model.parameters(), plan.lr or model.learning_rate)
    best, kept = -1, None
    for step in range(plan.steps):
        batch = random.choices(splits.train, k=real) + generated[step :: plan.steps]
        optimizer.zero_grad()
        (-model(model.batch(batch)).mean()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 5)
        optimizer.step()
        if (step + 1) % (plan.steps // 9) == 0:
            score = task.score(model.predict(splits.dev), splits.dev)
            if score >= best:
                best, kept = score, copy.deepcopy(model.state_dict())
    model.load_state_dict(kept)
    return task.score(model.predict(splits.test), splits.test)


def seconds(function, *arguments):
    start = process_time()
    function(*arguments)
    return process_time() - start


def main():
    default = Path(__file__).parents[1] / "specs" / "equation.gen"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", type=Path, default=[default])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print("| Spec | Hand-written |", " | ".join(f"`{arm}`" for arm in ARMS), "|")
    print("|---|" + "--:|" * (len(ARMS) + 1))
    for path in options.specs:
        compiled = genc.load(path).compiled
        splits = load_splits(compiled)
        train_arm(genc.load(path, {"train.steps": 2}).compiled, splits, "fixed", 0)  # Imports.
        bases, ratios = [], {arm: [] for arm in ARMS}
        for repeat in range(options.rounds):
            bases.append(seconds(hand_written, compiled, splits))
            for arm in ARMS:
                ratios[arm].append(seconds(train_arm, compiled, splits, arm, repeat) / bases[-1])
        cells = " | ".join(f"{median(ratios[arm]):.2f}x" for arm in ARMS)
        print(f"| `{path.name}` | {median(bases):.1f} s | {cells} |", flush=True)


if __name__ == "__main__":
    main()
