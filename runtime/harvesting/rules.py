"""A harvest as rules: the texts become templates, and their spans the entries of lexicons."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import astuple

from genc.compiler.example import Example
from genc.compiler.grammar import Grammar
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import Sampled
from genc.compiler.support.builtins import BUILTINS
from genc.dsl import syntax
from genc.dsl.edits import edited
from genc.dsl.graphs import reachable
from genc.dsl.importers.draft import Names
from genc.dsl.printing import escape, literal, quote
from genc.runtime.drafting.examples import flat_spans
from genc.runtime.drafting.formats import is_number
from genc.runtime.drafting.lexicons import labelled
from genc.runtime.tasks.task import is_label, label_text

HARVEST = "model_labelled"
"""The rule that draws from a harvest. A spec that has it gets no other."""

SAW_DEV = "# The model had trained on dev, so only test scores are fair."

_MOST_SHARE, _HALF_AT = 0.75, 300
"""A harvest's share of `start` nears the first number, and is half of it with so many texts."""

_OWN_VALUES = 0.25
"""The share of a template's slots that the spec's own rule for that slot fills."""

_WIDTH = 100

_Lexicon = tuple[str, str, bool]
"""A text's label, a slot, and whether the values are bare numbers, as before "people"."""


def has_harvest(grammar: Grammar) -> bool:
    return HARVEST in grammar.main.names


def why_not_extensible(compiled: Compiled) -> str | None:
    """What keeps `start` from taking one more alternative."""
    assert compiled.plan.task
    names, entries = compiled.grammar.main.names, astuple(compiled.plan.task, recurse=False)
    sampled = [names[entry.rule] for entry in entries if isinstance(entry, Sampled)]
    if compiled.start() in reachable(sampled, compiled.grammar.uses):
        return "the task draws its real data from `start`"
    weights = (compiled.adjustments.get(key) for key in ("start.choice", "start.choice.by"))
    if any(entry and not entry.at.text.startswith("{") for entry in weights):
        return "`weights` lists the alternatives of `start` by place, and not in a record"
    return None


def with_harvest(compiled: Compiled, harvest: Sequence[Example], saw_dev: bool) -> str:
    """The spec's text with the harvest at its end. Every line keeps its number."""
    writer = _Writer(compiled, harvest)
    share = _MOST_SHARE * len(harvest) / (len(harvest) + _HALF_AT)
    sections = [
        f"# Model-labelled, from {len(harvest):,} unlabelled texts: delete what is wrong. A weight"
        f" is a count.\n# While the rule `{HARVEST}` is here, genc harvests nothing more.",
        *[SAW_DEV] * saw_dev,
        *writer.templates(),
        *writer.lexicons(),
    ]
    head = _drawing_harvest(compiled, share / (1 - share), writer.names)
    return f"{head.rstrip()}\n\n" + "\n".join(sections)


def _drawing_harvest(compiled: Compiled, odds: float, names: Names) -> str:
    start, main, text = compiled.start(), compiled.grammar.main, compiled.source.text
    if isinstance(rule := main.definitions.get(start), syntax.Rule):
        weights = (alternative.weight for alternative in rule.body.alternatives)
        total = sum(w.value or 0 if isinstance(w, syntax.Literal) else 1 for w in weights)
        end = rule.at.end
        return edited(text, [(end, end, f" | [{odds * total:.3g}] {HARVEST}")])
    path = Path(os.path.relpath(start.at.source.name, main.folder)).as_posix()
    alias = names.of("original", kind="module")
    use = f"use {quote(path)} as {alias}"
    return f"{text.rstrip()}\n\n{use}\nstart = {alias}.start | [{odds:.3g}] {HARVEST}"


class _Writer:
    def __init__(self, compiled: Compiled, harvest: Sequence[Example]) -> None:
        self.harvest, self.own = harvest, _slot_rules(compiled)
        self.names = Names()
        for name in [HARVEST, *compiled.grammar.main.names, *BUILTINS]:
            self.names.of(name.partition(".")[0], kind="taken")
        self.values = defaultdict[_Lexicon, Counter[str]](Counter)
        for example in harvest:
            for _, _, value, lexicon in _holes(example):
                self.values[lexicon][value] += 1

    def templates(self) -> Iterator[str]:
        """A rule for each label. Lists of labels are too many for that."""
        rows, by_label = Counter[str](), defaultdict[tuple[str, str], Counter[str]](Counter)
        for example in self.harvest:
            target, template = literal(example.target), self._template(example)
            if is_label(example.target):
                rule = self.names.of(f"found_{label_text(example.target)}", kind=target)
                by_label[rule, target][template] += 1
                template = rule
            rows[f"{template} -> {target}"] += 1
        yield _rule(HARVEST, _counted(rows))
        for (rule, _), templates in sorted(by_label.items()):
            yield _rule(rule, _counted(templates))

    def lexicons(self) -> Iterator[str]:
        for lexicon, values in sorted(self.values.items()):
            listed = _wrapped(_counted({quote(value): n for value, n in values.items()}))
            rows = [labelled([f"\n    | {listed}\n  "], lexicon[1])]
            # The spec's rule may give numbers and words alike, and only one of them fits here.
            if own := not self._has_both_forms(lexicon) and self.own.get(lexicon[1]):
                weight = _OWN_VALUES / (1 - _OWN_VALUES) / len(own)
                rows += [f"[{weight:.2g}] {rule}" for rule in own]
            yield _rule(self._name(lexicon), rows)

    def _template(self, example: Example) -> str:
        template, position = "", 0
        for start, end, _, lexicon in _holes(example):
            template += f"{escape(example.text[position:start])}{{{self._name(lexicon)}}}"
            position = end
        return f'"{template}{escape(example.text[position:])}"'

    def _name(self, lexicon: _Lexicon) -> str:
        label, slot, are_numbers = lexicon
        form = "_number" * (are_numbers and self._has_both_forms(lexicon))
        return self.names.of(f"{label or 'found'}_{slot}{form}", kind=lexicon)

    def _has_both_forms(self, lexicon: _Lexicon) -> bool:
        return (*lexicon[:2], not lexicon[2]) in self.values


def _holes(example: Example) -> Iterator[tuple[int, int, str, _Lexicon]]:
    """Each label has its own lexicons, as a value often says what the label is."""
    label = label_text(example.target) if is_label(example.target) else ""
    for span in flat_spans(example):
        value = example.text[span.start : span.end]
        yield span.start, span.end, value, (label, span.label, is_number(value))


def _slot_rules(compiled: Compiled) -> dict[str, list[str]]:
    """For each slot, the rules in use that give one span of it and nothing else."""
    grammar, rules = compiled.grammar, defaultdict(list)
    definitions = {s: d for module in grammar.modules.all for s, d in module.definitions.items()}
    names = {symbol: name for name, symbol in grammar.main.names.items()}
    for symbol in reachable([compiled.start()], grammar.uses):
        rule = definitions.get(symbol)
        if symbol in names and isinstance(rule, syntax.Rule) and not rule.parameters:
            slot, *others = set(map(_slot_of, rule.body.alternatives))
            if slot and not others:
                rules[slot].append(names[symbol])
    return {slot: sorted(found) for slot, found in rules.items()}


def _slot_of(alternative: syntax.Alternative) -> str | None:
    match alternative:
        case syntax.Alternative(guard=None, steps=[syntax.Labelled(label=label)]):
            return syntax.plain_text(label)
    return None


def _counted(counts: Mapping[str, int]) -> list[str]:
    ordered = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return [f"[{count}] {source}" if count > 1 else source for source, count in ordered]


def _wrapped(alternatives: Sequence[str]) -> str:
    lines = [alternatives[0]]
    for alternative in alternatives[1:]:
        if len(f"    | {lines[-1]} | {alternative}") > _WIDTH:
            lines.append(alternative)
        else:
            lines[-1] += f" | {alternative}"
    return "\n    | ".join(lines)


def _rule(name: str, rows: Iterable[str]) -> str:
    """It is `fixed`, as a few labelled examples cannot judge thousands of entries."""
    return "\n  | ".join([f"fixed {name} =", *rows]) + "\n"
