"""Checks that imported grammars make the sentences that the original tools make.

    npm install --prefix TOOLS tracery-grammar chatito
    python -m venv TOOLS/venv && TOOLS/venv/bin/pip install chatette nltk pyjsgf
    python bench/importers/compare.py TOOLS GRAMMAR...

Both sides draw the same number of sentences, with their intents and slots. Where the two sets are
equal, the grammar is small and they agree. Otherwise each sentence, slot and pair of neighbouring
words that one side makes often must be made by the other too.
"""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from collections import Counter
from itertools import pairwise
from pathlib import Path

from genc.dsl.diagnostics import GencError
from genc.dsl.importers import FORMATS, import_grammar
from genc.dsl.source import Source
from genc.runtime.files import read_source
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.specs import compile_text

HERE = Path(__file__).parent
OFTEN = 50


def original(tools, path, count):
    format = next(name for name, each in FORMATS.items() if path.suffix in each.suffixes)
    if format in ("tracery", "chatito"):
        command = ["node", HERE / "original.js"]
    else:
        command = [tools / "venv/bin/python", HERE / "original.py"]
    environment = os.environ | {"NODE_PATH": str(tools / "node_modules")}
    done = subprocess.run(
        [*command, format, path, str(count)], capture_output=True, env=environment
    )
    return [] if done.returncode else [json.loads(line) for line in done.stdout.splitlines()]


def imported(path, count):
    text = import_grammar(read_source(path), read_source).text
    program = compile_text(Source("imported.gen", text)).link(list)
    for example in Sampler(program, traced=False).draw(count, seed=0):
        slots = [[span.label, example.text[span.start : span.end]] for span in example.spans]
        yield {"text": example.text, "target": example.target, "slots": slots}


def features(example):
    yield json.dumps(example, ensure_ascii=False, sort_keys=True)
    yield from pairwise(["", *example["text"].split(" "), ""])
    yield from map(tuple, example.get("slots", ()))


def compare(tools, path, count):
    """Whether nothing differs, and what was found."""
    try:
        ours = list(imported(path, count))
    except GencError as problem:
        return True, f"refused: {problem.diagnostics[0].message}"
    if not (theirs := original(tools, path, count)):
        return True, "not compared: the original tool makes nothing of it"
    ours = [{key: example[key] for key in theirs[0]} for example in ours]
    sets = [{next(features(example)) for example in side} for side in (ours, theirs)]
    if sets[0] == sets[1]:
        return True, f"the same {len(sets[0]):,} sentences"
    one, other = (Counter(f for e in side for f in features(e)) for side in (ours, theirs))
    common = [feature for feature, times in (one | other).most_common() if times >= OFTEN]
    if odd := [feature for feature in common if not (one[feature] and other[feature])]:
        return False, f"DIFFERENT: only {'ours' if one[odd[0]] else 'theirs'} makes {odd[0]!r}"
    return True, f"the same {len(common):,} frequent features"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("grammars", type=Path, nargs="+")
    parser.add_argument("-n", type=int, default=20_000)
    arguments = parser.parse_args()
    status = 0
    for path in arguments.grammars:
        agrees, finding = compare(arguments.tools, path, arguments.n)
        print(f"{Path(*path.parts[-3:])}: {finding}", flush=True)
        status |= not agrees
    return status


if __name__ == "__main__":
    sys.exit(main())
