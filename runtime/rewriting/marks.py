"""The spans by which `std.neural` asks for a rewrite. Nothing here imports torch."""

from pathlib import Path

from genc.compiler.example import Span, Traced
from genc.compiler.program import Program

_PREFIX = "neural:"

BLANK = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands in a prompt where a word is wanted."""


def makes_marks(program: Program) -> bool:
    paths = (Path(module.file.source.name) for module in program.grammar.modules.all)
    return any(path.match("std/neural.gen") for path in paths)


def is_mark(span: Span) -> bool:
    return span.label.startswith(_PREFIX)


def unmarked(examples: list[Traced]) -> list[Traced]:
    """Removes the marks in place, and leaves the text as it is."""
    for example in examples:
        example.spans = tuple(span for span in example.spans if not is_mark(span))
    return examples
