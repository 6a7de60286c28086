"""Finds the main file's blocks and their entries."""

from attrs import evolve

from genc.compiler import ir
from genc.compiler.resolve.builder import GrammarBuilder
from genc.compiler.resolve.expressions import translate
from genc.compiler.resolve.modules import duplicate
from genc.compiler.resolve.scopes import Scope
from genc.dsl import syntax
from genc.dsl.graphs import reachable
from genc.dsl.source import Location

Entries = dict[str, syntax.Entry]

_HAVE_KINDS = ("task", "model", "tune")


def find_block(grammar: GrammarBuilder, name: str) -> syntax.Block | None:
    blocks = [block for block in grammar.main.blocks if block.name == name]
    for extra in blocks[1:]:
        first = key_place(blocks[0])
        grammar.diagnostics.append(duplicate(name, key_place(extra), first, "merge the two"))
    return blocks[0] if blocks else None


def read_entries(grammar: GrammarBuilder, name: str) -> Entries:
    """A block's entries by key; its kind is one of them."""
    entries: Entries = {}
    if not (block := find_block(grammar, name)):
        return entries
    if (kind := block.kind) and name in _HAVE_KINDS:
        entries["kind"] = syntax.Entry(kind.at, "kind", syntax.Template(kind.at, (kind.name,)))
    elif kind:
        grammar.report("bad-entry", f"`{name}` has no kind", kind.at, "remove this word")
    for entry in block.entries:
        key, at = str(entry.key), key_place(entry)
        if first := entries.get(key):
            grammar.diagnostics.append(duplicate(key, at, key_place(first), "remove one"))
        entries[key] = entry
    return entries


def translate_once(expr: syntax.Expr, grammar: GrammarBuilder) -> ir.Expression:
    """An entry's expression, which is computed once and so cannot depend on a seed."""
    expression = translate(expr, Scope(grammar, grammar.main))
    for symbol in reachable(expression.uses, grammar.view().uses):
        if symbol.kind == "seed":
            message = f"an entry is computed once, but the seed `{symbol.name}` is drawn anew"
            grammar.report("seed-in-constant", message, expr.at, "use a number or a constant")
            return ir.Expression("None", expr.at, is_broken=True)
    # Plans convert and print the whole value.
    return evolve(expression, code=f"measured({expression.code})")


def key_place(node: syntax.Block | syntax.Entry) -> Location:
    key = node.name if isinstance(node, syntax.Block) else str(node.key)
    return Location(node.at.source, node.at.start, min(node.at.start + len(key), node.at.end))
