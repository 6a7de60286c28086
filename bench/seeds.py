"""Held-out likelihood of the specs that have seeds, with the seeds' effect and without.

    python bench/seeds.py [DATA...] [--split dev] [--seeded 1] [--samples 100000]

Few real texts are ones that a grammar makes word for word. So each text is reduced to an outline,
such as the lengths of its parts, and an outline's probability is its share of a large sample.
`--split train` is the first repeat's training examples, and `dev` is dev without `shots`.
"""

import argparse
import re
from bisect import bisect
from collections import Counter
from math import log
from pathlib import Path
from statistics import fmean, stdev

from genc.runtime.data.splits import load_splits, load_train
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import link_program, load_spec
from genc.runtime.text.words import NUMBER

SPECS = Path(__file__).parents[1] / "specs"


def around_the_nouns(example):
    first, second = example.spans
    text = example.text
    parts = text[: first.start], text[first.end : second.start], text[second.end :]
    return tuple(bisect([2, 4], len(re.findall(r"\w+", part))) for part in parts)


def sizes_of_numbers(example):
    numbers = [float(number.replace(",", "")) for number in re.findall(NUMBER, example.text)]
    return tuple(bisect([10, 30], number) for number in numbers[:3])


CASES = {
    "relations": ("relations", [], around_the_nouns),
    **{
        name: ("word_problems", [f'collection="{name}"'], sizes_of_numbers)
        for name in ("ai2", "illinois", "commoncore")
    },
}


def outlines(compiled, outline, count):
    return Counter(map(outline, Sampler(link_program(compiled), traced=False).draw(count, 0)))


def held_out(name, overrides, seen):
    whole = [*overrides, "task.shots=none", "train.evaluate=false"]
    dev = load_splits(load_spec(SPECS / f"{name}.gen", whole)).dev
    return [example for example in dev if example.text not in seen]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--split", choices=["train", "dev"], default="dev")
    parser.add_argument("--seeded", type=float, default=1)
    parser.add_argument("--samples", type=int, default=100_000)
    options = parser.parse_args()
    print("| Data | Texts | Without | With | Gain |\n|---|--:|--:|--:|--:|")
    drawn = {}
    for case in options.cases:
        name, overrides, outline = CASES[case]
        logs = []
        for seeded in 0, options.seeded:
            compiled = load_spec(SPECS / f"{name}.gen", [*overrides, f"seeded={seeded}"])
            if (name, seeded) not in drawn:
                drawn[name, seeded] = outlines(compiled, outline, options.samples)
            counts, real = drawn[name, seeded], load_train(compiled)
            if options.split == "dev":
                real = held_out(name, overrides, {example.text for example in real})
            # Half a count keeps an outline that the sample lacks possible.
            logs.append([log((counts[outline(e)] + 0.5) / options.samples) for e in real])
        gains = [after - before for before, after in zip(*logs, strict=True)]
        gain = f"{fmean(gains):.3f} ± {2 * stdev(gains) / len(gains) ** 0.5:.3f}"
        means = " | ".join(f"{fmean(each):.3f}" for each in logs)
        print(f"| {case} | {len(gains):,} | {means} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
