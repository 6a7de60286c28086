"""Overrides of constants and entries, from `--set` and from a spec's `set` block."""

import re
from collections.abc import Sequence

from genc.compiler import ir
from genc.compiler.plans.blocks import Entries, read_entries
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.expressions import BUILTIN_NAMES, translate
from genc.compiler.resolve.scopes import Scope
from genc.dsl import syntax
from genc.dsl.diagnostics import did_you_mean, error
from genc.dsl.parser import parse_expression
from genc.dsl.source import Location, Source

BLOCKS = ("task", "model", "train", "tune")

_OVERRIDE = re.compile(r"\s*([\w.]+)\s*=(.*\S.*)", re.S)
_BARE_WORDS = re.compile(r"\s*(?:\.{0,2}/)*([^\W\d]\w*)[\w./-]*\s*")


def read_overrides(texts: Sequence[str], grammar: GrammarBuilder) -> Entries:
    """By key. `--set` wins over the `set` block, and a later one over an earlier."""
    overrides = read_entries(grammar, "set")
    for text in texts:
        with grammar.reporting():
            entry = _parse(text, grammar)
            overrides[str(entry.key)] = entry
    return overrides


def override_constants(overrides: Entries, grammar: GrammarBuilder) -> None:
    for key, entry in overrides.items():
        if not is_entry(key):
            with grammar.reporting():
                scope = Scope(grammar, grammar.main)
                grammar.values[constant_named(entry, grammar)] = translate(entry.value, scope)


def is_entry(key: str) -> bool:
    return "." in key and key.partition(".")[0] in BLOCKS


def constant_named(entry: syntax.Entry, grammar: GrammarBuilder) -> ir.Symbol:
    constants = {name: s for name, s in grammar.main.names.items() if s.kind == "constant"}
    key = str(entry.key)
    if key in constants:
        return constants[key]
    _, dot, rest = key.partition(".")
    fix = did_you_mean(key, [*constants, *(f"{block}.{rest}" for block in BLOCKS if dot)])
    fix = fix or "an entry is named with its block, as in `train.steps`"
    raise error("unknown-key", f"there is no constant or entry `{key}`", entry.at, fix)


def _parse(text: str, grammar: GrammarBuilder) -> syntax.Entry:
    whole = Location(Source("--set", text), 0, len(text))
    if not (found := _OVERRIDE.fullmatch(text)):
        fix = "write `--set train.steps=100`"
        raise error("bad-override", "an override has the form `key=value`", whole, fix)
    at = Location(whole.source, *found.span(2))
    # A shell strips the quotes from `optimizer="sgd"`, so a word that names nothing is a string.
    words = _BARE_WORDS.fullmatch(at.text)
    known = {*BUILTIN_NAMES, *(name.partition(".")[0] for name in grammar.main.names)}
    if words and words[1] not in known and words[1] not in ("True", "False", "None"):
        return syntax.Entry(whole, found[1], syntax.Template(at, (at.text.strip(),)))
    return syntax.Entry(whole, found[1], parse_expression(at))
