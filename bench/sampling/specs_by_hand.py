"""Hand-written Python for the specs in `specs/` that are short enough to write twice."""

from random import choice, random

from grammars import NUMBERS, OPERATORS

SWAPPED = {"+": "-", "-": "+"}


def equation():
    kind = choice(("right", "swapped", "forgetful", "backwards", "trivial"))
    if kind == "trivial":
        return {"text": "compute zero", "target": "X = 0", "spans": []}
    parts = [choice(NUMBERS), choice(OPERATORS), choice(NUMBERS)]
    if random() < 0.5:
        parts += [choice(OPERATORS), choice(NUMBERS)]
    terms = [str(term) for _, term in parts]
    if kind == "swapped":
        terms = [SWAPPED.get(term, term) for term in terms]
    elif kind == "forgetful":
        terms = terms[:1]
    elif kind == "backwards":
        terms.reverse()
    text = " ".join([word for word, _ in parts])
    return {"text": f"compute {text}", "target": f"X = {' '.join(terms)}", "spans": []}


BY_HAND = {"equation.gen": equation}
