"""Times each step of a new user's way through genc, by the clock, on a small and a large input.

    python bench/walk.py GENC [small] [large]

GENC is the command to time, such as that of a fresh install from a wheel. The small input is the
tutorial's. The large one is CLINC150 from $GENC_DATA_DIR: 5,000 labelled and 10,000 other texts.
"""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import perf_counter

STEPS = [
    "new own --task classify --from own.csv --unlabelled inbox.txt",
    "check own.gen",
    "run own.gen --out first",
    "review first",
    "review edited.gen --against first",
    "grow own.gen -o grown.gen",
    "export first -o exported",
    "predict exported inbox.txt -o predicted.jsonl",
]


def small():
    tutorial = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
    _, *rows = csv.reader(re.search(r"tickets\.csv\n(.*?)```", tutorial, re.DOTALL)[1].splitlines())
    return rows, [f"{opening} {text}" for opening in ("hi,", "help:") for text, _ in rows]


def large():
    folder = Path(os.environ["GENC_DATA_DIR"], "clinc150", "train")
    columns = ((folder / name).read_text().splitlines() for name in ("seq.in", "label"))
    rows = list(zip(*columns, strict=True))
    Random(0).shuffle(rows)
    return rows[:5_000], [text for text, _ in rows[5_000:]]


def walk(genc, rows, texts, folder):
    with (folder / "own.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    (folder / "inbox.txt").write_text("\n".join(texts))
    for step in STEPS:
        if "edited.gen" in step:
            text = (folder / "own.gen").read_text()
            (folder / "edited.gen").write_text(text.replace("[1] varied", "[3] varied"))
        start = perf_counter()
        subprocess.run([genc, *step.split()], cwd=folder, check=True, capture_output=True)
        print(f"{perf_counter() - start:6.1f} s  genc {step}", flush=True)


if __name__ == "__main__":
    for size in sys.argv[2:] or ["small", "large"]:
        with TemporaryDirectory() as folder:
            walk(sys.argv[1], *{"small": small, "large": large}[size](), Path(folder))
