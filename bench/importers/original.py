"""Prints COUNT sentences of a Chatette, NLTK or JSGF grammar as JSON Lines, by the tool itself."""

import json
import random
import sys
from contextlib import redirect_stdout, suppress
from itertools import cycle, islice
from pathlib import Path


def chatette(path):
    from chatette.parsing.parser import Parser
    from chatette.units.ast import AST
    from chatette.utils import UnitType

    with redirect_stdout(sys.stderr):
        Parser().parse_file(str(path))
    intents = AST.get_or_create()[UnitType.intent].items()
    examples = [(name, each) for name, intent in intents for each in intent.generate_all()]
    random.shuffle(examples)
    for name, example in cycle(examples):
        text = example.text
        slots = [[e.slot_name, text[e._start_index :][: e._len].strip()] for e in example.entities]
        yield {"text": " ".join(text.split()), "target": name, "slots": slots}


def nltk(path):
    """NLTK has no sampler: this walks the productions that it read, and asks its parser."""
    from nltk import parse
    from nltk.featstruct import TYPE
    from nltk.grammar import CFG, PCFG, FeatureGrammar

    kinds = {".cfg": CFG, ".pcfg": PCFG, ".fcfg": FeatureGrammar}
    grammar = kinds[path.suffix].fromstring(path.read_text("utf-8"))
    has_features = path.suffix == ".fcfg"
    name = (lambda category: category[TYPE]) if has_features else str
    rules = {}
    for production in grammar.productions():
        rules.setdefault(name(production.lhs()), []).append(production)

    def words(symbol, depth):
        if isinstance(symbol, str):
            return [symbol]
        if depth > 30:
            raise RecursionError
        options = rules[name(symbol)]
        [chosen] = random.choices(options, [getattr(o, "prob", lambda: 1)() for o in options])
        return [word for part in chosen.rhs() for word in words(part, depth + 1)]

    parses = {}
    while True:
        with suppress(RecursionError):
            sentence = tuple(words(grammar.start(), 0))
            if not has_features:
                yield {"text": " ".join(sentence)}
                continue
            if sentence not in parses and len(sentence) < 10:
                parses[sentence] = next(parse.FeatureChartParser(grammar).parse(sentence), None)
            if tree := parses.get(sentence):
                meaning = " ".join(filter(None, tree.label().get("SEM", ())))
                yield {"text": " ".join(sentence)} | ({"target": meaning} if meaning else {})


def jsgf(path):
    from jsgf import parse_grammar_string

    text = path.read_text("utf-8")
    header = "" if text.startswith("#JSGF") else "#JSGF V1.0;\ngrammar unnamed;\n"
    grammar = parse_grammar_string(header + text)
    with suppress(RecursionError):  # It follows a recursive rule for ever.
        grammar.case_sensitive = True
    for rule in cycle(grammar.visible_rules):
        yield {"text": " ".join(rule.generate().split())}


if __name__ == "__main__":
    _, format, path, count = sys.argv
    random.seed(0)
    for example in islice(globals()[format](Path(path)), int(count)):
        print(json.dumps(example))
