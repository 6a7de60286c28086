"""Prints a Python peer's examples per CPU-second: `peers.py NAME`, with JSON rules as input."""

import json
import re
import sys
import tempfile
import time
from pathlib import Path

_SYMBOL = re.compile(r"\{\w+\}|[^{\s](?:[^{]*[^{\s])?")
"""A rule's name, or all the words up to the next, as each symbol takes pcfg a step."""


def tracery(rules):
    from tracery import Grammar

    grammar = Grammar(
        {name: [re.sub("[{}]", "#", t) for t in texts] for name, texts in rules.items()}
    )

    def draw():
        grammar.clear_state()  # Or it keeps every node that it has expanded.
        return grammar.flatten("#start#")

    return draw


def pcfg(rules):
    from nltk import Nonterminal, ProbabilisticProduction
    from pcfg import PCFG

    productions = [
        ProbabilisticProduction(
            Nonterminal(name),
            [Nonterminal(word[1:-1]) if word[0] == "{" else word for word in _SYMBOL.findall(text)],
            prob=1 / len(texts),
        )
        for name, texts in rules.items()
        for text in texts
    ]
    return PCFG(Nonterminal("start"), productions).generate(10**9).__next__


def chatette(rules):
    from chatette.parsing.parser import Parser
    from chatette.units.ast import AST
    from chatette.utils import UnitType

    lines = ["%[example]", "    ~[start]"]
    for name, texts in rules.items():
        lines += [f"~[{name}]", *("    " + re.sub(r"\{(\w+)\}", r"~[\1]", t) for t in texts)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "grammar.chatette")
        path.write_text("\n".join(lines))
        Parser().parse_file(str(path))
    return AST.get_or_create()[UnitType.intent]["example"].generate_random


draw = {"tracery": tracery, "pcfg": pcfg, "chatette": chatette}[sys.argv[1]](json.load(sys.stdin))
count, start = 0, time.process_time()
while time.process_time() - start < 0.25:
    count += len([draw() for _ in range(100)])
print(count / (time.process_time() - start))
