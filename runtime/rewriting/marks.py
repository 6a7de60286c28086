"""The spans by which `std.neural` asks for a rewrite. Nothing here imports torch."""

from functools import lru_cache
from pathlib import Path

from genc.compiler.example import Span, Traced
from genc.compiler.grammar import Grammar, Module
from genc.compiler.program import Program
from genc.dsl import syntax

PREFIX = "neural:"

BLANK = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands in a prompt where a word is wanted."""


def makes_marks(program: Program) -> bool:
    return any(map(is_neural, program.grammar.modules.all))


def is_neural(module: Module) -> bool:
    return Path(module.file.source.name).match("std/neural.gen")


@lru_cache(maxsize=8)
def named_models(grammar: Grammar) -> frozenset[str] | None:
    """The models that the spec names, or None if it computes a name. Any label can be made to
    look like a mark, by a data file or by a model's rules, so no other model is ever loaded."""
    modules = grammar.modules.all
    neural = (symbol for module in filter(is_neural, modules) for symbol in module.definitions)
    takers = {symbol for symbol in neural if "name" in grammar.signatures[symbol]}
    names = [
        syntax.plain_text(argument.value)
        for module in (modules if takers else ())
        for definition in module.definitions.values()
        for call in syntax.walk(definition)
        if isinstance(call, syntax.Call) and module.names.get(call.callee.name) in takers
        for place, argument in enumerate(call.arguments)
        if argument.keyword == "name" or not (place or argument.keyword)
    ]
    return None if None in names else frozenset(filter(None, names))


def is_mark(span: Span) -> bool:
    return span.label.startswith(PREFIX)


def unmarked(examples: list[Traced]) -> list[Traced]:
    """Removes the marks in place, and leaves the text as it is."""
    for example in examples:
        example.spans = tuple(span for span in example.spans if not is_mark(span))
    return examples
