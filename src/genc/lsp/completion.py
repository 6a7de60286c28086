"""What may be written at the cursor."""

import re
from collections.abc import Iterable, Iterator
from typing import get_args, get_type_hints

from attrs import fields
from lsprotocol.types import CompletionItem
from lsprotocol.types import CompletionItemKind as Kind

from genc.compiler.plans.planning import PLANS
from genc.compiler.resolve.expressions import BUILTIN_NAMES, ITEM_BUILTINS
from genc.dsl import syntax
from genc.dsl.mistakes import RESERVED
from genc.dsl.source import Source
from genc.dsl.syntax import children, walk
from genc.lsp.names import Names, Sources, introduced_by

_OPENERS = ("const", "def", "seed", "fixed", "use", "sweep", "set", *PLANS)
_KINDS = {"rule": Kind.Class, "constant": Kind.Constant, "seed": Kind.Variable}
# Stands in for the word being typed, so that `"{}"` or `x:` parses.
_PLACEHOLDER = "_"


def complete(source: Source, offset: int, unsaved: Sources) -> list[CompletionItem]:
    line = source.text[source.text.rfind("\n", 0, offset) + 1 : offset]
    start = offset - len(re.split(r"[^\w.]", line)[-1])
    qualifier = source.text[start:offset].rpartition(".")[0]
    text = source.text[:start] + _PLACEHOLDER + source.text[offset:]
    names = Names.of(Source(source.name, text), unsaved)
    prefix = qualifier and f"{qualifier}."
    return [
        CompletionItem(label.removeprefix(prefix), kind=kind)
        for label, kind in dict(_candidates(names, start)).items()
        if label.startswith(prefix) and label != _PLACEHOLDER
    ]


def _candidates(names: Names, offset: int) -> Iterable[tuple[str, Kind]]:
    file, before = names.grammar.main.file, names.source.text[:offset]
    definition = next((each for each in file.definitions if _holds(each, offset)), None)
    if any(at.start < offset <= at.end for at in file.comments) or _is_text(definition, offset):
        return []
    opened = re.split(r"\n(?=\w)", before)[-1]
    if not before or before.endswith("\n"):
        return _all(_OPENERS, Kind.Keyword)
    if re.fullmatch(r"use\s+", opened):
        library = (f"std.{name}" for name in names.grammar.modules.loader.standard_library())
        return _all(["python", *library], Kind.Module)
    if (block := re.fullmatch(r"(\w+)\s+", opened)) and block[1] in PLANS:
        return _all(get_args(get_type_hints(PLANS[block[1]]).get("kind")), Kind.EnumMember)
    if block := re.fullmatch(r"(\w+)\s*\w*\s*\{(?:.*[,\n])?\s*", opened, re.S):
        return _all(_keys(block[1]), Kind.Property)
    return _in_scope(names, definition, offset)


def _in_scope(
    names: Names, definition: syntax.Node | None, offset: int
) -> Iterator[tuple[str, Kind]]:
    yield from _all([*BUILTIN_NAMES, *ITEM_BUILTINS], Kind.Function)
    yield from _all(sorted(RESERVED), Kind.Keyword)
    for name, symbol in names.grammar.main.names.items():
        yield name, _KINDS.get(symbol.kind, Kind.Function)
    if definition:
        yield from _all((name.name for name in _bound(definition, offset)), Kind.Variable)


def _keys(block: str) -> list[str]:
    if block in ("sweep", "set"):
        return [f"{name}.{key}" for name in PLANS for key in _keys(name)]
    found = fields(PLANS[block]) if block in PLANS else ()
    return [field.name for field in found if field.name not in ("kind", "places")]


def _bound(node: syntax.Node, offset: int) -> Iterator[syntax.Name]:
    """The names bound inside `node` that are visible at an offset in it."""
    if isinstance(node, syntax.Each):
        yield from introduced_by(node)
    for child in children(node):
        if _holds(child, offset):
            yield from _bound(child, offset)
        elif child.at.end <= offset or isinstance(child, syntax.Loop):
            yield from _left_bound(child)


def _left_bound(node: syntax.Node) -> Iterator[syntax.Name]:
    """The names that stay bound after a node."""
    if isinstance(node, syntax.Parameter | syntax.Loop | syntax.Assign | syntax.Draw | syntax.Bind):
        yield from introduced_by(node)
    if isinstance(node, syntax.Let | syntax.Glue):
        yield from (name for child in children(node) for name in _left_bound(child))


def _is_text(definition: syntax.Node | None, offset: int) -> bool:
    """Whether an offset is in a string, and in none of its holes."""
    around = [node for node in walk(definition) if _holds(node, offset)] if definition else []
    return bool(around) and isinstance(around[-1], syntax.Template)


def _holds(node: syntax.Node, offset: int) -> bool:
    return node.at.start <= offset < node.at.end


def _all(labels: Iterable[str], kind: Kind) -> list[tuple[str, Kind]]:
    return [(label, kind) for label in labels]
