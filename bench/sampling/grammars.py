"""Three grammars, each as plain rules for the peers, as a spec, and as hand-written Python.

In the plain rules, `{name}` draws a rule and all alternatives are equally likely. The peers make
only the text; the spec and the Python also make the target and the spans.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations
from random import Random, choice, random

from genc.compiler.support.number_words import cardinal


@dataclass
class Grammar:
    rules: dict[str, list[str]]
    spec: str
    by_hand: Callable[[], dict]


def as_spec(rules):
    return "".join(f"{name} = {' | '.join(map(_quoted, texts))}\n" for name, texts in rules.items())


def _quoted(text):
    return f'"{text}"'


NUMBERS = [(cardinal(n), n) for n in range(-20, 21)]
OPERATORS = [("plus", "+"), ("minus", "-")]


def equation_by_hand():
    (a, x), (o, p), (b, y) = choice(NUMBERS), choice(OPERATORS), choice(NUMBERS)
    if random() < 0.5:
        return {"text": f"compute {a} {o} {b}", "target": f"X = {x} {p} {y}", "spans": []}
    (q, r), (c, z) = choice(OPERATORS), choice(NUMBERS)
    text = f"compute {a} {o} {b} {q} {c}"
    return {"text": text, "target": f"X = {x} {p} {y} {r} {z}", "spans": []}


EQUATION = Grammar(
    {
        "start": ["compute {sum}"],
        "sum": ["{number} {op} {number}", "{number} {op} {number} {op} {number}"],
        "op": [word for word, _ in OPERATORS],
        "number": [word for word, _ in NUMBERS],
    },
    """
start = "compute" e:sum -> "X = {e}"
sum = a:number o:op b:number -> "{a} {o} {b}"
    | a:number o:op b:number p:op c:number -> "{a} {o} {b} {p} {c}"
op = "plus" -> "+" | "minus" -> "-"
number = let n ~ between(-20, 20)  "{words(n)}" -> n
""",
    equation_by_hand,
)

_words = Random(0)


def _word():
    return "".join(_words.choices("abcdefghiklmoprstuvw", k=_words.randint(3, 8)))


VALUES = {slot: [_word() for _ in range(200)] for slot in ("city", "dish", "day")}
TEMPLATES = [
    [(f"{_word()} {_word()} ", order[0]), (f" {_word()} ", order[1]), (f" {_word()} ", order[2])]
    for order in (list(permutations(VALUES)) * 7)[:40]
]
_FILLED = [[(words, slot, VALUES[slot]) for words, slot in template] for template in TEMPLATES]


def slots_by_hand():
    text, spans = "", []
    for words, slot, values in choice(_FILLED):
        start = len(text) + len(words)
        text = f"{text}{words}{choice(values)}"
        spans.append({"start": start, "end": len(text), "label": slot})
    return {"text": text, "target": "book", "spans": spans}


SLOTS = Grammar(
    {"start": ["".join(f"{words}{{{slot}}}" for words, slot in t) for t in TEMPLATES], **VALUES},
    "start = "
    + "\n  | ".join(
        " ".join(f'"{words.strip()}" {slot}@{slot}' for words, slot in template) + ' -> "book"'
        for template in TEMPLATES
    )
    + f"\n{as_spec(VALUES)}",
    slots_by_hand,
)

NOUNS, VERBS, ADJECTIVES, PLACES = ([_word() for _ in range(size)] for size in (50, 30, 20, 8))


def _phrase():
    u = random()
    if u < 0.25:
        return f"the {choice(NOUNS)}"
    if u < 0.75:
        return f"a very {choice(ADJECTIVES)} {choice(NOUNS)}"
    return f"{_phrase()} {choice(PLACES)} {_phrase()}"


def _sentence():
    if random() < 0.5:
        return f"{_phrase()} {choice(VERBS)} {_phrase()}"
    return f"{_phrase()} {choice(VERBS)} {_phrase()} and {_sentence()}"


def recursive_by_hand():
    text = _sentence()
    return {"text": text, "target": text, "spans": []}


_RECURSIVE = {
    "start": ["{phrase} {verb} {phrase}", "{phrase} {verb} {phrase} and {start}"],
    "phrase": ["the {noun}", *["a very {adjective} {noun}"] * 2, "{phrase} {place} {phrase}"],
    "noun": NOUNS,
    "verb": VERBS,
    "adjective": ADJECTIVES,
    "place": PLACES,
}
RECURSIVE = Grammar(_RECURSIVE, as_spec(_RECURSIVE), recursive_by_hand)

GRAMMARS = {"equation": EQUATION, "slots": SLOTS, "recursive": RECURSIVE}
