"""A slow, plain statement of the language, to compare compiled code with.

It works on the syntax tree and shares no logic with the compiler. Every item gives a list of
(outcome, probability). It covers what `grammars.py` writes, so neither recursion nor seeds.
"""

import operator
import re
from collections import defaultdict
from itertools import permutations, takewhile
from math import factorial
from typing import NamedTuple

from genc.dsl import syntax as ast

OPERATORS = {"+": operator.add, "*": operator.mul, ">": operator.gt, "!=": operator.ne}


class Made(NamedTuple):
    text: str = ""
    value: object = None
    spans: tuple = ()


def outcome(example):
    """The key of an example in a distribution."""
    return Made(
        example.text,
        frozen(example.target),
        tuple((s.start, s.end, s.label) for s in example.spans),
    )


def distribution(program, odds=None):
    """Each outcome's probability. `odds` stand for `Weights.odds`, and may be a torch tensor."""
    totals = defaultdict(float)
    enumerator = Enumerator(program, odds)
    for made, probability in enumerator.item(enumerator.rules["start"].body, {}):
        totals[made] = totals[made] + probability
    return dict(totals)


def frozen(value):
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def show(value):
    if isinstance(value, tuple):
        return join([plain(element) for element in value]).text
    return "" if value is None else str(value)


def plain(value):
    return Made(show(value), value)


def is_wide(character):
    return "\u3040" <= character <= "\u9fff"


def needs_space(left, right):
    if left[-1].isspace() or right[0].isspace() or is_wide(left[-1]) or is_wide(right[0]):
        return False
    if left[-1] in "([$" or right[0] in ",;:!?)]%":
        return False
    return not re.match(r"\.(?!\d)|('s|n't)(?![a-zé0-9])", right)


def concatenate(items):
    text, spans = "", ()
    for item in items:
        spans += tuple(
            (start + len(text), end + len(text), label) for start, end, label in item.spans
        )
        text += item.text
    return Made(text, text, spans)


def join(items):
    joined = Made("", "")
    for item in items:
        space = joined.text and item.text and needs_space(joined.text, item.text)
        joined = concatenate([joined, Made(" " if space else ""), item])
    return joined


def fill(parts):
    """`parts` are a template's own strings and its holes' outcomes."""
    cells = []  # Each is a hole's outcome, a character of the template, or None for an empty hole.
    for part in parts:
        cells += part if isinstance(part, str) else [part if part.text else None]
    while None in cells:
        index = cells.index(None)
        del cells[index]
        if index < len(cells) and cells[index] is None:
            continue
        own_after = "".join(c for c in takewhile(lambda c: isinstance(c, str), cells[index:]))
        before = "".join(getattr(cell, "text", cell) for cell in cells[:index])
        is_end = index == len(cells)
        if cells[index - 1 : index] == [" "] and (
            is_end or (own_after and not needs_space("a", own_after))
        ):
            del cells[index - 1]
        elif own_after[:1] == " " and (not before or not needs_space(before, "a")):
            del cells[index]
    return concatenate(Made(cell) if isinstance(cell, str) else cell for cell in cells)


class Enumerator:
    def __init__(self, program, odds):
        definitions = program.grammar.main.file.definitions
        self.rules = {rule.name.name: rule for rule in definitions if isinstance(rule, ast.Rule)}
        self.sites = {(site.at.start, site.at.end, site.kind): site for site in program.sites}
        self.odds = odds

    def shares(self, node, kind, written, factors=None):
        """Each option's probability. Given odds replace the written ones, if this is a site."""
        site = self.sites.get((node.at.start, node.at.end, kind))
        is_given = self.odds is not None and site and len(written) > 1
        odds = self.odds[site.slice] if is_given else written
        odds = [odd * factor for odd, factor in zip(odds, factors or [1] * len(odds), strict=True)]
        return [odd / sum(odds) for odd in odds]

    def value(self, expr, names):
        match expr:
            case ast.Literal():
                return expr.value
            case ast.Name():
                return names[expr.name].value
            case ast.ListOf():
                return tuple(self.value(element, names) for element in expr.elements)
            case ast.Operation(operands=(left, right), operators=(symbol,)):
                return OPERATORS[symbol](self.value(left, names), self.value(right, names))
            case ast.Template():
                return fill(
                    p if isinstance(p, str) else plain(self.value(p.value, names))
                    for p in expr.parts
                ).text
        raise NotImplementedError(expr)

    def together(self, lists):
        """Independent draws, one from each list."""
        combined = [((), 1)]
        for options in lists:
            combined = [((*made, one), p * q) for made, p in combined for one, q in options]
        return combined

    def item(self, item, names):
        merged = {}
        for made, probability in getattr(self, type(item).__name__.lower())(item, names):
            merged[made] = merged.get(made, 0) + probability
        return list(merged.items())

    def template(self, item, names):
        parts = ([(p, 1)] if isinstance(p, str) else self.item(p.value, names) for p in item.parts)
        return [(fill(made), p) for made, p in self.together(parts)]

    def name(self, item, names):
        if item.name in names:
            return [(names[item.name], 1)]
        return self.item(self.rules[item.name].body, {})

    def call(self, item, names):
        name, arguments = item.callee.name, [argument.value for argument in item.arguments]
        if name in self.rules:
            passed = [
                names[a.name] if isinstance(a, ast.Name) else plain(self.value(a, names))
                for a in arguments
            ]
            parameters = [parameter.name.name for parameter in self.rules[name].parameters]
            return self.item(self.rules[name].body, dict(zip(parameters, passed, strict=True)))
        first, *rest = (self.value(argument, names) for argument in arguments)
        elements = first if name == "pick" else range(first, rest[0] + 1)
        return zip(map(plain, elements), self.shares(item, name, [1] * len(elements)), strict=True)

    def labelled(self, item, names):
        for made, p in self.item(item.item, names):
            span = (0, len(made.text), self.value(item.label, names))
            yield made._replace(spans=(span, *made.spans)) if made.text else made, p

    def glue(self, item, names):
        return [
            (concatenate(made), p)
            for made, p in self.together(self.item(i, names) for i in item.items)
        ]

    def maybe(self, item, names):
        absent, present = self.shares(item, "optional", [1, 1])
        return [(Made(), absent), *((made, present * p) for made, p in self.item(item.item, names))]

    def shuffle(self, item, names):
        for made, p in self.together(self.item(part, names) for part in item.items):
            for order in permutations(made):
                yield (
                    join(order)._replace(value=tuple(m.value for m in made)),
                    p / factorial(len(made)),
                )

    def repeat(self, item, names):
        counts = range(self.value(item.low, names), self.value(item.high or item.low, names) + 1)
        for count, share in zip(
            counts, self.shares(item, "repeat", [1] * len(counts)), strict=True
        ):
            yield from ((made, share * p) for made, p in self.listed(item, [names] * count))

    def each(self, item, names):
        elements = self.value(item.iterable, names)
        return self.listed(
            item, [names | {item.target.name: plain(element)} for element in elements]
        )

    def listed(self, loop, turns):
        separator = Made(self.value(loop.separator, {}) if loop.separator else "")
        for made, p in self.together(self.item(loop.item, names) for names in turns):
            separated = [part for one in made if one.text for part in (separator, one)][1:]
            yield join(separated)._replace(value=tuple(one.value for one in made)), p

    def choice(self, item, names):
        holds = [a.guard and bool(self.value(a.guard, names)) for a in item.alternatives]
        written, factors = [], []
        for alternative, held in zip(item.alternatives, holds, strict=True):
            weight = self.value(alternative.weight, names) if alternative.weight else 1
            is_computed = isinstance(alternative.weight, ast.Operation)
            takes_part = not any(holds) if alternative.is_else else held is not False
            written.append(1 if is_computed else weight)
            factors.append(takes_part * (weight if is_computed else 1))
        shares = self.shares(item, "choice", written, factors)
        for alternative, share, factor in zip(item.alternatives, shares, factors, strict=True):
            if factor:
                yield from ((made, share * p) for made, p in self.alternative(alternative, names))

    def alternative(self, alternative, names):
        """Starting again after a failed `where` is conditioning on success."""
        ways = [((), names, 1)]
        for step in alternative.steps:
            ways = [way for items, bound, p in ways for way in self.step(step, items, bound, p)]
        total = sum(p for _, _, p in ways)
        for items, bound, p in ways:
            made = items[0] if len(items) == 1 else join(items)
            if alternative.value:
                made = made._replace(value=self.value(alternative.value, bound))
            yield made, p / total

    def step(self, step, items, names, p):
        match step:
            case ast.Where():
                return [(items, names, p)] if self.value(step.condition, names) else []
            case ast.Let(bindings=(ast.Draw(name=name, item=item),)):
                return [(items, names | {name.name: m}, p * q) for m, q in self.item(item, names)]
            case ast.Bind(name=name, item=item):
                return [
                    ((*items, m), names | {name.name: m}, p * q) for m, q in self.item(item, names)
                ]
        return [((*items, m), names, p * q) for m, q in self.item(step, names)]
