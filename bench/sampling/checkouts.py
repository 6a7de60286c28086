"""How many times faster this checkout samples than another, on the other's specs.

    git worktree add OTHER COMMIT
    python bench/sampling/checkouts.py OTHER [SPEC ...]

The two take many short turns, so that they meet the same load. A ratio is the median of the turns.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]
TURNS = 20
SAMPLER = """
import sys, time, genc
spec = genc.load(sys.argv[1])
for line in sys.stdin:
    start = time.process_time()
    spec.sample(200, trace=line == "traced\\n")
    print(time.process_time() - start, flush=True)
"""


def sampler(checkout, spec):
    return subprocess.Popen(
        [sys.executable, "-c", SAMPLER, spec],
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(process, mode):
    print(mode, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(other, spec):
    with sampler(other, spec) as theirs, sampler(ROOT, spec) as ours:
        for mode in ("plain", "traced"):
            turns = [(seconds(theirs, mode), seconds(ours, mode)) for _ in range(TURNS)]
            rate = 200 / min(now for _, now in turns)
            ratio = median(before / now for before, now in turns)
            print(f"{spec.name}, {mode}: {rate:,.0f} a CPU-second, {ratio:.2f}x")


if __name__ == "__main__":
    other, *names = sys.argv[1:]
    specs = Path(other, "specs").resolve()
    for path in [specs / name for name in names] or sorted(specs.glob("*.gen")):
        compare(specs.parent, path)
