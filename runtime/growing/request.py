"""What a language model is told: the spec, examples and errors, and later its own mistakes."""

import json
from collections.abc import Sequence, Set

from genc.compiler.example import Example
from genc.compiler.pipeline import Compiled
from genc.dsl import syntax
from genc.dsl.diagnostics import Diagnostic, error
from genc.dsl.edits import edited
from genc.runtime.growing.permissions import Permissions
from genc.runtime.text.forms import comparison_key

_DEFINITION_CHARACTERS = 2_000
_SPEC_CHARACTERS = 100_000
_EXAMPLE_CHARACTERS = 1_000
_MOST_NAMES = 200
_MOST_PROBLEMS = 12

_TASK = """\
The spec below generates training data for a `{kind}` task. Extend it, so that a model trained on \
its output handles real texts that it has not seen. Add what you know: other ways to say the same, \
and more values for each list. Write general rules; copies of the examples teach nothing.

Answer with one code block that holds only what is new.
- To add alternatives to a rule of the spec, write its name, `=`, and only the new alternatives.
- Each must give its value and label its spans as that rule's other alternatives do.
- You may define new rules, if such an alternative draws them.
- Use no new labels, no blocks, no `lines` or `rows`, and no `use` but `std.english` and \
`std.augment`."""


def first_request(
    compiled: Compiled,
    permissions: Permissions,
    examples: Sequence[Example],
    errors: Sequence[tuple[Example, Example]],
    withheld: Sequence[Example],
) -> str:
    """`errors` are pairs of a gold example and a wrong prediction. Where the spec quotes a
    `withheld` text, that string is left out."""
    assert compiled.plan.task
    main = compiled.grammar.main
    imported = [
        name
        for name, symbol in main.names.items()
        if symbol not in main.definitions and name not in permissions.uncallable
        if symbol.at.source.folder.name != "std"
    ]
    keys = {comparison_key(example.text) for example in withheld}
    sections = {
        "The spec": f"```gen\n{_abridged(compiled, keys)}\n```",
        "Names from its other files, to use but not extend": ", ".join(imported[:_MOST_NAMES]),
        "Rules that must stay as they are": ", ".join(sorted(permissions.closed)),
        "Real examples": "\n".join(map(_line, examples)),
        "Real examples that the model gets wrong": "\n".join(
            f"right: {_line(gold)}\nwrong: {_line(predicted)}" for gold, predicted in errors
        ),
    }
    parts = [f"## {title}\n\n{body}" for title, body in sections.items() if body]
    return "\n\n".join([_TASK.format(kind=compiled.plan.task.kind), *parts])


def repair_request(problems: Sequence[Diagnostic]) -> str:
    listed = "\n\n".join(map(rendered, problems[:_MOST_PROBLEMS]))
    return (
        f"{listed}\n\nAll else is accepted. Answer with one code block that holds only the mended "
        "alternatives, each after its rule's name and `=`, and any mended new rule in full."
    )


def rendered(problem: Diagnostic) -> str:
    """With the text of its line, since the model cannot count lines."""
    lines = [f"error[{problem.code}]: {problem.message}"]
    if at := problem.at:
        start = max(0, at.column - 80)
        lines.append(f"  in: {at.source.lines[at.line - 1][start : start + 200].strip()}")
    if problem.fix:
        lines.append(f"  fix: {problem.fix}")
    return "\n".join(lines)


def _abridged(compiled: Compiled, withheld: Set[str]) -> str:
    """Without blocks, paths and the ends of long lists, which the model has no use for."""
    texts = []
    for definition in compiled.grammar.main.file.definitions:
        is_path = isinstance(definition, syntax.Use) and definition.kind != "std"
        if not (is_path or isinstance(definition, syntax.Block)):
            text = _redacted(definition, withheld)
            if len(text) > _DEFINITION_CHARACTERS:
                start = text[:_DEFINITION_CHARACTERS]
                text = f"{start.rpartition(chr(10))[0] or start}\n  # ... and more"
            texts.append(text)
    if len(spec := "\n".join(texts)) > _SPEC_CHARACTERS:
        message = f"the spec's rules have over {_SPEC_CHARACTERS:,} characters, too many to send"
        raise error("too-large", message, fix="move finished rules to another file, and `use` it")
    return spec


def _redacted(definition: syntax.Node, withheld: Set[str]) -> str:
    strings = ((node.at, syntax.plain_text(node)) for node in syntax.walk(definition))
    quotes = (at for at, text in strings if text and comparison_key(text) in withheld)
    start = definition.at.start
    return edited(
        definition.at.text, [(at.start - start, at.end - start, '"..."') for at in quotes]
    )


def _line(example: Example) -> str:
    record = {"text": example.text[:_EXAMPLE_CHARACTERS], "target": example.target}
    record["spans"] = [[span.label, example.text[span.start : span.end]] for span in example.spans]
    shown = {key: value for key, value in record.items() if value not in (None, [])}
    return json.dumps(shown, ensure_ascii=False, default=str)
