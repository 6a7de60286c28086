"""Sampling speed, side by side with hand-written Python and with other tools.

    npm install --prefix TOOLS tracery-grammar chatito
    python -m venv TOOLS/venv && TOOLS/venv/bin/pip install chatette pcfg tracery
    python bench/sampling/run.py [--tools TOOLS] [PART ...]

The parts are api, to_file, jobs, start_up, scaling and specs; by default, all.
Each figure is the best of several tries. Rates are in examples per CPU-second.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from grammars import GRAMMARS, as_spec
from specs_by_hand import BY_HAND

import genc

HERE = Path(__file__).parent
GENC = Path(sys.executable).with_name("genc")
PEERS = {
    "tracery (node)": "js",
    "chatito (node)": "js",
    "tracery": "py",
    "pcfg": "py",
    "chatette": "py",
}
SCRIPT = """
import json, sys
from grammars import GRAMMARS
draw = GRAMMARS[sys.argv[1]].by_hand
with open(sys.argv[3], "w") as out:
    for _ in range(int(sys.argv[2])):
        out.write(json.dumps(draw()) + "\\n")
"""
PARENT_SHARE = """
import os
from genc.cli.main import main
assert not main()
times = os.times()
print(sum(times[:2]) / sum(times[:4]))
"""


def best(*actions, clock=time.process_time, tries=5):
    """The shortest time of each action. They take turns, so that they meet the same load."""
    times = [[] for _ in actions]
    for _ in range(tries):
        for action, own in zip(actions, times, strict=True):
            start = clock()
            action()
            own.append(clock() - start)
    return [min(own) for own in times]


def command(*words):
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True, cwd=HERE)


def peer_rate(tools, peer, rules):
    runner = ["node"] if PEERS[peer] == "js" else [tools / "venv/bin/python"]
    done = subprocess.run(
        [*runner, HERE / f"peers.{PEERS[peer]}", peer.split()[0]],
        input=json.dumps(rules),
        capture_output=True,
        text=True,
        env=os.environ | {"NODE_PATH": str(tools / "node_modules")},
    )
    return 0.0 if done.returncode else float(done.stdout.split()[-1])


def api_rates(spec, by_hand, count):
    actions = [lambda: spec.sample(count, trace=True), lambda: spec.sample(count)]
    actions += [lambda: [by_hand() for _ in range(count)]] if by_hand else []
    return [count / seconds for seconds in best(*actions)]


def api(tools):
    for name, grammar in GRAMMARS.items():
        traced, plain, by_hand = api_rates(genc.loads(grammar.spec), grammar.by_hand, 20_000)
        print(f"{name}: traced {traced:,.0f}, plain {plain:,.0f}")
        print(f"  by hand {by_hand:,.0f}: plain is {plain / by_hand:.2f}x")
        for peer in PEERS if tools else ():
            print(f"  {peer} {against_peer(tools, peer, grammar)}")


def against_peer(tools, peer, grammar):
    """The two take turns, as a shared machine's speed drifts."""
    spec, ours, theirs = genc.loads(grammar.spec), 0.0, 0.0
    for _ in range(3):
        ours = max(ours, 20_000 / best(lambda: spec.sample(20_000, trace=True))[0])
        theirs = max(theirs, peer_rate(tools, peer, grammar.rules))
    return f"{theirs:,.0f}: traced is {ours / theirs:.1f}x" if theirs else "failed"


def specs():
    for path in sorted(HERE.parents[1].glob("specs/*.gen")):
        traced, plain, *by_hand = api_rates(genc.load(path), BY_HAND.get(path.name), 2000)
        against = f", {plain / by_hand[0]:.2f}x by hand" if by_hand else ""
        print(f"{path.name}: traced {traced:,.0f}, plain {plain:,.0f}{against}")


def large_samples(folder):
    """Each grammar's name, its spec, a file to write, and a count that takes some seconds."""
    for name, grammar in GRAMMARS.items():
        (spec := folder / f"{name}.gen").write_text(grammar.spec)
        yield name, spec, folder / "out.jsonl", 400_000 if name == "recursive" else 2_000_000


def to_file(folder):
    for name, spec, out, count in large_samples(folder):
        sample = (GENC, "sample", spec, "-n", count, "-o", out)
        script = command(sys.executable, "-c", SCRIPT, name, count, out)
        ours, by_hand = best(command(*sample), script, clock=time.perf_counter, tries=2)
        print(f"{name} to a file: {by_hand / ours:.1f}x a script")


def jobs(folder):
    """By the clock, so it needs two idle cores. What the parent does cannot be shared out."""
    for name, spec, out, count in large_samples(folder):
        clock = []
        for workers in (1, 2):
            out.unlink(missing_ok=True)  # Or replacing a large file is timed too.
            sample = ("sample", spec, "-n", 2 * count, "-o", out, "--jobs", workers)
            start = time.perf_counter()
            done = command(sys.executable, "-c", PARENT_SHARE, *sample)()
            clock.append(time.perf_counter() - start)
        gain, share = clock[0] / clock[1], float(done.stdout)
        print(f"{name}: --jobs 2 gives {gain:.2f}x; the parent takes {share:.0%} of the CPU time")


def start_up(folder):
    rules = {f"r{i}": [f"a{i} {{r{i + 1}}}", f"b{i} c", f"{{r{i + 1}}} d"] for i in range(198)}
    spec = folder / "long.gen"
    spec.write_text(as_spec({"start": ["{r0}"], **rules, "r198": ["end"]}))
    check, sample = best(
        command(GENC, "check", spec), command(GENC, "sample", spec), clock=time.perf_counter
    )
    print(f"200 lines: check {check:.2f} s, sample -n 10 {sample:.2f} s")


def scaling(folder):
    for size in (10, 10_000, 100_000, 1_000_000):
        (folder / "words.txt").write_text("".join(f"w{i}\n" for i in range(size)))
        texts = {"lexicon": f'start = pick(lines("{folder / "words.txt"}"))'}
        if size <= 100_000:
            texts["weighted rule"] = "start = " + " | ".join(
                f'[{i % 7 + 1}] "w{i}"' for i in range(size)
            )
        for kind, text in texts.items():
            start = time.process_time()
            (spec := genc.loads(text)).sample(1)
            compiling = time.process_time() - start
            [drawing] = best(lambda spec=spec: spec.sample(100_000))
            print(
                f"{kind} of {size:,}: compiles in {compiling:.2f} s, {drawing * 1e4:.0f} ns a draw"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--tools", type=Path)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"api": partial(api, arguments.tools)}
        parts |= {f.__name__: partial(f, Path(scratch)) for f in (to_file, jobs, start_up, scaling)}
        parts["specs"] = specs
        for name in arguments.parts or parts:
            parts[name]()
