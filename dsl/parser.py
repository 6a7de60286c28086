"""Parses spec text, one definition at a time, so that one mistake hides no other."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from attrs import frozen
from lark import Lark, UnexpectedCharacters, UnexpectedToken
from platformdirs import user_cache_path

from genc.dsl import limits, mistakes
from genc.dsl.builder import Builder
from genc.dsl.diagnostics import Diagnostic, GencError, error
from genc.dsl.source import Location, Source
from genc.dsl.syntax import Definition, Expr, File, Name
from genc.dsl.templates import Code, Scanner

_STARTS = re.compile(r"^(?!(?:let|where|if|else|for|sep|shuffle)\b(?!\s*=))\w", re.M)
_UNINDENTED = re.compile(r"\n([^\s)\]}](?:[^\n]*\S)?)")
_DEFINED_NAME = re.compile(r"\s*(?:(?:fixed|const|def|seed)\s+)*(\w+)")


@frozen
class Parsed:
    """The definitions that parse, and what is wrong with the rest."""

    file: File
    problems: tuple[Diagnostic, ...]
    broken: frozenset[str]
    """The names that the rest seem to define."""


def parse(source: Source) -> File:
    parsed = parse_what_parses(source)
    if parsed.problems:
        raise GencError(*parsed.problems)
    return parsed.file


def parse_what_parses(source: Source) -> Parsed:
    if len(source.text) > limits.SPEC_CHARACTERS:
        message = f"this spec is longer than {limits.SPEC_CHARACTERS:,} characters"
        fix = 'keep long lists in files: `pick(lines("cities.txt"))`'
        raise error("too-large", message, Location(source, 0, 1), fix)
    scanner = Scanner(source, _parse_hole)
    definitions: list[Definition] = []
    problems: list[Diagnostic] = []
    broken = set()
    for start, end in pairwise(_boundaries(source.text)):
        try:
            definitions += _definition(scanner.code(start, end))
        except GencError as problem:
            problems += problem.diagnostics
            if name := _DEFINED_NAME.match(source.text, start):
                broken.add(name[1])
    file = File(source, tuple(definitions), tuple(scanner.comments))
    return Parsed(file, tuple(problems), frozenset(broken))


def parse_expression(at: Location) -> Expr:
    return _parse_hole(Scanner(at.source, _parse_hole).code(at.start, at.end))


def _boundaries(text: str) -> list[int]:
    return sorted({0, *(found.start() for found in _STARTS.finditer(text)), len(text)})


def _definition(code: Code) -> Iterator[Definition]:
    """The definition in `code`, unless that is only the comments at the top of a file."""
    if not code.text.strip():
        return
    if found := _UNINDENTED.search(code.text):
        raise GencError(mistakes.not_indented(code.place(*found.span(1))))
    yield _parse(code, "definition")


def _parse_hole(code: Code) -> Expr:
    if code.text.isidentifier() and code.text.isascii() and code.text not in mistakes.RESERVED:
        return Name(code.at, code.text)  # Most holes; they need not wait for Lark.
    expr: Expr = _parse(code, "expr")
    return expr


def _parse(code: Code, start: str) -> Any:
    try:
        return Builder(code).build(_lark().parse(code.text, start))
    except UnexpectedCharacters as stop:
        offset, expected = stop.pos_in_stream, stop.allowed
    except UnexpectedToken as stop:
        offset = len(code.text) if stop.token.type == "$END" else stop.token.start_pos
        expected = stop.accepts or stop.expected
    raise GencError(mistakes.explain(code, offset or 0, expected, in_hole=start == "expr"))


@cache
def _lark() -> Lark:
    # Lark's own cache is a pickle in the shared temporary folder; ours is the user's alone.
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text("utf-8"),
        parser="lalr",
        start=["definition", "expr"],
        propagate_positions=True,
        cache=_cache_file(),
    )


def _cache_file() -> str | bool:
    try:
        return str(user_cache_path("genc", ensure_exists=True) / "grammar.cache")
    except OSError:
        return False
