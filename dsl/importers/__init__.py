"""Converts other tools' grammars. To add a format, write its reader and list it in FORMATS."""

import re
from collections.abc import Callable
from pathlib import Path

from attrs import frozen

from genc.dsl import limits
from genc.dsl.diagnostics import Diagnostic, error
from genc.dsl.formatter import format_source
from genc.dsl.importers import chatette, chatito, jsgf, nltk, tracery
from genc.dsl.importers.draft import Draft, Reader
from genc.dsl.importers.repairs import repair
from genc.dsl.importers.writing import write
from genc.dsl.printing import escape
from genc.dsl.source import Location, Source


@frozen
class Format:
    title: str
    suffixes: tuple[str, ...]
    telltales: tuple[str, ...]
    """Patterns that together show the format, in a file whose suffix does not."""
    read: Callable[[Draft], None]

    def shows_in(self, text: str) -> bool:
        return all(re.search(pattern, text, re.M) for pattern in self.telltales)


_UNIT = r"^[%~@]\["
_CHOICE_OR_INCLUSION = r"^[ \t].*(?<![~@*])\[|^\|\S"
_JSGF_RULE = r"^#JSGF|^(public )? *<\S+> *="

FORMATS = {
    "tracery": Format("Tracery", (".json",), (r"\A\s*\{",), tracery.read),
    "jsgf": Format("JSGF", (".gram", ".jsgf", ".jsg"), (_JSGF_RULE,), jsgf.read),
    "chatette": Format("Chatette", (".chatette",), (_UNIT, _CHOICE_OR_INCLUSION), chatette.read),
    "chatito": Format("Chatito", (".chatito",), (_UNIT,), chatito.read),
    "nltk": Format("NLTK", (".cfg", ".pcfg", ".fcfg"), ("->",), nltk.read),
}


@frozen
class Imported:
    text: str
    warnings: tuple[Diagnostic, ...]
    files: tuple[Path, ...]
    """The grammar's file, and those that it includes."""


def import_grammar(source: Source, read: Reader, format: str | None = None) -> Imported:
    """A formatted spec that makes the same sentences. `read` fetches the files it includes."""
    draft = Draft(source, read)
    if len(source.text) > limits.SPEC_CHARACTERS:
        message = f"this grammar is longer than {limits.SPEC_CHARACTERS:,} characters"
        raise error("too-large", message, Location(source, 0, 1))
    original = FORMATS[format] if format else _recognise(draft)
    original.read(draft)
    repair(draft)
    title = f"# Imported from the {original.title} grammar {escape(Path(source.name).name)}."
    text = format_source(Source(f"{source.name} (converted)", f"{title}\n\n{write(draft)}"))
    return Imported(text, tuple(draft.warnings), draft.files)


def _recognise(draft: Draft) -> Format:
    suffix = Path(draft.source.name).suffix.lower()
    by_suffix = (each for each in FORMATS.values() if suffix in each.suffixes)
    by_text = (each for each in FORMATS.values() if each.shows_in(draft.source.text))
    if found := next(by_suffix, None) or next(by_text, None):
        return found
    fix = f"name its format with `--from`: {', '.join(sorted(FORMATS))}"
    raise error("import-unknown-format", "this is no grammar that genc knows", draft.top, fix)
