"""CPU time of `stats` against a plain script, and of `fit` with seeds against `fit` without.

    python bench/inference.py [--rows 500000] [--texts 5000] [--rounds 3]

The script reads the same file and counts its lengths, labels and words. It parses nothing.
"""

import argparse
import json
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import genc
from genc.runtime.inference.fitting import fit
from genc.runtime.inference.parser import Parser
from genc.runtime.inference.report import measure

ORDERS = """
start = greeting kind:(order -> "order" | "cancel" between(1, 9999) -> "cancel") thanks -> kind
greeting BY = "hey" | "hello" | "good morning" | ""
order BY = ("gimme" | "I want" | "could I have") COUNT ("teas" | "coffees" | "scones") place?
place = "for" ("room" | "table" | "desk") between(1, 99)
thanks BY = ("cheers" | "thank you" | "") "please"?
"""
PLAIN = ORDERS.replace(" BY", "").replace("COUNT", "between(2, 40)")
SLOPED = "seed z ~ normal(2)" + ORDERS.replace("BY", "by z").replace("COUNT", "between(2, 40)")
COUNTED = "seed z ~ normal(mean=[20, 0], sd=[4, 1])" + ORDERS.replace("BY", "by z").replace(
    "COUNT", '"{round(z[0])}"'
)
SLOPES = """weights {
  greeting.choice.by = [[0, -1], [0, 0], [0, 2], [0, 0]]
  thanks.choice.by = [[0, -1], [0, 2], [0, 0]]
}"""


def by_hand(path):
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    texts = [row["text"].lower().split() for row in rows]
    words = Counter(word for text in texts for word in text)
    return sorted(map(len, texts)), Counter(row["target"] for row in rows), words


def stats_sides(folder, rows):
    data, spec = folder / "train.jsonl", folder / "orders.gen"
    examples = genc.loads(PLAIN).sample(rows)
    lines = (json.dumps({"text": e.text, "target": e.target}) + "\n" for e in examples)
    data.write_text("".join(lines), "utf-8")
    spec.write_text(PLAIN + 'task classify { train = "train.jsonl" }', "utf-8")
    return partial(by_hand, data), lambda: measure(genc.load(spec).compiled, 10_000)


def fit_sides(source, count):
    texts = [example.text for example in genc.loads(source + SLOPES).sample(count)]
    return [lambda s=s: fit(Parser(genc.loads(s).program), texts) for s in (PLAIN, source)]


def seconds(function):
    start = process_time()
    function()
    return process_time() - start


def report(name, sides, rounds):
    times = [[seconds(side) for side in sides] for _ in range(rounds)]
    base, ours = map(median, zip(*times, strict=True))
    print(f"| {name} | {base:.1f} s | {ours:.1f} s | {ours / base:.1f}x |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--texts", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Job | Baseline | genc | Ratio |\n|---|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        sides = stats_sides(Path(folder), options.rows)
        report(f"`stats`, {options.rows:,} rows", sides, options.rounds)
    for name, source in ("slopes", SLOPED), ("slopes and a number", COUNTED):
        sides = fit_sides(source, options.texts)
        report(f"`fit`, {options.texts:,} texts, {name}", sides, options.rounds)


if __name__ == "__main__":
    main()
