"""Sentences whose target copies from the text: those of `seq2seq` and `tuples` tasks."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

from genc.compiler.example import Example
from genc.dsl.printing import escape, literal, quote
from genc.runtime.drafting.copies import DIGITS, SPELT, Copy
from genc.runtime.drafting.lexicons import MOST_LISTED
from genc.runtime.drafting.sentences import Hole, Sentence, tokenise
from genc.runtime.drafting.sheet import Section, Sheet, weighted

Variables = Mapping[Copy, str]
Target = Callable[[Any, Variables], str]
"""Source for a target, with a variable in the place of each copy."""


def string_target(target: str, variables: Variables) -> str:
    holes = [(*place, name) for copy, name in variables.items() for place in copy.places]
    source, position = "", 0
    for start, end, name in sorted(holes):
        source += f"{escape(target[position:start])}{{{name}}}"
        position = end
    return f'"{source}{escape(target[position:])}"'


def tuples_target(target: Sequence[Sequence[Any]], variables: Variables) -> str:
    names = {copy.value: name for copy, name in variables.items()}
    rows = (
        [(isinstance(field, str) and names.get(field)) or literal(field) for field in row]
        for row in target
    )
    written = (f"({', '.join(row)}{',' * (len(row) == 1)})" for row in rows)
    return f"[{', '.join(written)}]"


def copying_sentences(
    sheet: Sheet, examples: Sequence[Example], found: Sequence[Sequence[Copy]], target: Target
) -> list[Sentence]:
    """Where one wording would get two targets, what differs was not a mere copy after all."""
    general = [
        _sentence(sheet, e, copies, target) for e, copies in zip(examples, found, strict=True)
    ]
    endings = defaultdict(set)
    for sentence in general:
        endings[sentence.tokens].add(sentence.ending)
    sentences, values = [], defaultdict[str, Counter[str]](Counter)
    for example, copies, sentence in zip(examples, found, general, strict=True):
        is_sound = len(endings[sentence.tokens]) == 1
        sentences.append(sentence if is_sound else _sentence(sheet, example, (), target))
        for copy in copies if is_sound else ():
            values[copy.kind][copy.value] += 1
    for kind, counts in values.items():
        sheet.rule(Section.COPIES, sheet.names.of(kind), _alternatives(kind, counts))
    return sentences


def _sentence(sheet: Sheet, example: Example, copies: Sequence[Copy], target: Target) -> Sentence:
    variables = {copy: sheet.names.of(f"x{i + 1}", "variable") for i, copy in enumerate(copies)}
    holes = [
        Hole(copy.start, copy.end, f"{name}:{sheet.names.of(copy.kind)}", copy.kind)
        for copy, name in variables.items()
    ]
    differ = [
        f"{variables[a]} != {variables[b]}"
        for a, b in combinations(variables, 2)
        if a.kind == b.kind and a.kind not in (DIGITS, SPELT)
    ]
    where = f"where {' and '.join(differ)} " if differ else ""
    return Sentence(tokenise(example.text, holes), f"{where}-> {target(example.target, variables)}")


def _alternatives(kind: str, counts: Counter[str]) -> list[str]:
    wholes = [int(v) for v in counts if kind in (DIGITS, SPELT) and re.fullmatch(r"-?\d{1,9}", v)]
    options = {quote(v): n for v, n in counts.most_common(MOST_LISTED) if kind != SPELT}
    if not wholes:
        return weighted(options)
    between = f"between({min(wholes)}, {max(wholes)})"
    if kind == SPELT:
        return [f'let n ~ {between}  "{{words(n)}}" -> n']
    return weighted({**options, between: counts.total()})
