"""A spec's text with more alternatives and definitions. What was there stays as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

from attrs import frozen

from genc.compiler.pipeline import Compiled
from genc.compiler.tuned import use_folder
from genc.dsl import syntax
from genc.dsl.diagnostics import did_you_mean, error
from genc.dsl.edits import Edit, edited


@frozen
class NewAlternative:
    """For a rule of the spec's own file. If `text` has no weight, it gets the rule's median."""

    rule: str
    text: str
    comment: str = ""


@frozen
class NewDefinition:
    """A rule, a constant, a function, a seed or a `use`."""

    text: str
    comment: str = ""


Addition = NewAlternative | NewDefinition


def own_rules(compiled: Compiled) -> dict[str, syntax.Rule]:
    """The rules that can take alternatives: those that the spec's own file defines."""
    definitions = compiled.grammar.main.file.definitions
    return {rule.name.name: rule for rule in definitions if isinstance(rule, syntax.Rule)}


def write_grown(
    compiled: Compiled, additions: Iterable[Addition], folder: Path | None = None
) -> str:
    """The text of a spec that runs from `folder`, by default the one that the spec is in.

    Additions keep their order, and one that is given twice is written once. They are source
    text, which is not checked here: put data in with `genc.dsl.printing`.
    """
    alternatives, definitions = defaultdict(list), []
    for addition in dict.fromkeys(additions):
        if isinstance(addition, NewAlternative):
            alternatives[addition.rule].append(addition)
        else:
            definitions.append(_comment("", addition.comment) + addition.text.strip())
    rules = own_rules(compiled)
    if unknown := sorted(alternatives.keys() - rules.keys()):
        message = f"`{compiled.source.name}` does not itself define a rule `{unknown[0]}`"
        raise error("unknown-name", message, fix=did_you_mean(unknown[0], rules))
    edits = [_appending(rules[name], new) for name, new in alternatives.items()]
    if folder is not None:
        uses = (d for d in compiled.grammar.main.file.definitions if isinstance(d, syntax.Use))
        edits += [(use.at.start, use.at.end, "") for use in uses if use.kind == "folder"]
        definitions.append(use_folder(compiled, folder))
    text = edited(compiled.source.text, edits).rstrip()
    return "\n\n".join(filter(None, [text, *definitions])) + "\n"


def _appending(rule: syntax.Rule, alternatives: Sequence[NewAlternative]) -> Edit:
    source = rule.at.source
    last_line = source.whole_line(source.position(rule.at.end)[0])  # It may end in a comment.
    bar = re.match(r"\s+(?=\|)", source.lines[rule.body.alternatives[-1].at.line - 1])
    indent, weight = bar[0] if bar else "  ", _usual_weight(rule)
    lines, comment = "", ""
    for alternative in alternatives:
        if alternative.comment != comment:
            comment = alternative.comment
            lines += _comment(indent, comment)
        text = alternative.text.strip().replace("\n", f"\n{indent}")
        lines += f"{indent}| {'' if text.startswith('[') else weight}{text}\n"
    return last_line.end, last_line.end, "\n" + lines.removesuffix("\n")


def _usual_weight(rule: syntax.Rule) -> str:
    """In a tuned spec weights sum to 1, so the default of 1 would outweigh all the others."""
    weights = (alternative.weight for alternative in rule.body.alternatives)
    numbers = [weight.value if isinstance(weight, syntax.Literal) else 1 for weight in weights]
    usual = median([number for number in numbers if number] or [1])
    return "" if usual == 1 else f"[{usual:.6g}] "


def _comment(indent: str, comment: str) -> str:
    return "".join(f"{indent}# {line}\n" for line in comment.splitlines())
