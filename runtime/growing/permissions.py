"""What a language model's rules may not do: read a file, run Python, name a model, or change the
real data. It is all decided on syntax trees, before any of the answer is compiled."""

import re
from collections.abc import Iterator
from typing import Self

from attrs import frozen

from genc.compiler import ir
from genc.compiler.grammar import Grammar
from genc.compiler.pipeline import Compiled
from genc.compiler.plans.entries import Sampled
from genc.compiler.resolve.expressions import BUILTIN_NAMES, ITEM_BUILTINS
from genc.dsl import syntax
from genc.dsl.builder import dotted_name
from genc.dsl.diagnostics import Diagnostic, error
from genc.dsl.graphs import reachable
from genc.runtime.rewriting.marks import PREFIX, is_neural, named_models

_LIBRARIES = ("english", "augment")
_READERS = ("lines", "rows")


@frozen
class Permissions:
    uncallable: frozenset[str]
    """Names through which an argument could reach a path, Python or a model's name."""
    closed: dict[str, str]
    """Rules that take no new alternatives, with the reason."""
    taken: frozenset[str]
    """Names that the spec has or relies on, apart from its own rules."""

    @classmethod
    def of(cls, compiled: Compiled) -> Self:
        grammar = compiled.grammar
        if named_models(grammar) is None:
            message = "this spec computes the name of a `std.neural` model, which new rules could"
            fix = 'write each name as a string: `paraphrase_with("name", x)`'
            raise error("computed-model", f"{message} then choose", fix=fix)
        modules, main = grammar.modules, grammar.main
        definitions = {s: d for module in modules.all for s, d in module.definitions.items()}
        readers = _passing_on(grammar, {s for s, d in definitions.items() if _computes_path(d)})
        neural = {s for module in modules.all if is_neural(module) for s in module.definitions}
        outward = _passing_on(grammar, {*readers, *neural, *modules.helpers})
        uncallable = {s for s in outward if s.kind == "helper" or grammar.signatures.get(s)}
        splits = (task.train, task.dev, task.test) if (task := compiled.plan.task) else ()
        sampled = [main.names[split.rule] for split in splits if isinstance(split, Sampled)]
        closed = dict.fromkeys(reachable(readers, grammar.uses), "it helps to choose a file")
        closed |= dict.fromkeys(reachable(sampled, grammar.uses), "it makes the real data")
        written = {name for d in main.file.definitions for name, _ in mentions(d)}
        # In an override, a bare word is a string only for as long as nothing has that name.
        settings = " ".join(entry.value.at.text for entry in compiled.settings.values())
        bare = {*re.findall(r"\w+", settings)}
        return cls(
            frozenset({*_READERS, *(name for name, s in main.names.items() if s in uncallable)}),
            {s.name: reason for s, reason in closed.items() if s in main.definitions},
            frozenset({*main.names, *BUILTIN_NAMES, *ITEM_BUILTINS} & written | bare),
        )

    def breaches(self, node: syntax.Node) -> Iterator[Diagnostic]:
        """For a new definition, or a new alternative."""
        match node:
            case syntax.Use(kind="std", path=path, alias=None) if path in _LIBRARIES:
                return
            case syntax.Use():
                message = "you may use only `std.english` and `std.augment`, without `as`"
                yield Diagnostic("not-allowed", message, node.at, "remove it")
            case syntax.Block():
                yield Diagnostic("not-allowed", "you may not write blocks", node.at, "remove it")
            case syntax.Rule() | syntax.Const() | syntax.Def() | syntax.Seed():
                if node.name.name in self.taken:
                    message = f"`{node.name.name}` already means something, and cannot be extended"
                    yield Diagnostic("not-allowed", message, node.name.at, "choose another name")
        for name, part in mentions(node):
            if name in self.uncallable:
                message = f"you may not use `{name}`, which reaches a file, Python or a model"
                yield Diagnostic("not-allowed", message, part.at, "write the words in the rule")
        for part in syntax.walk(node):
            if isinstance(part, syntax.Template) and any(PREFIX in text for text in _fixed(part)):
                yield Diagnostic("not-allowed", "you may not name a model", part.at, "remove it")


def mentions(node: syntax.Node) -> Iterator[tuple[str, syntax.Node]]:
    """Every name in a node, whether called, passed as a `key`, bound or dotted."""
    for part in syntax.walk(node):
        if isinstance(part, syntax.Name | syntax.Field) and (name := dotted_name(part)):
            yield name.name, part


def _computes_path(definition: syntax.Node) -> bool:
    """Whether it names `lines` or `rows` other than in a call with a plain string."""
    plain = {
        id(call.callee)
        for call in syntax.walk(definition)
        if isinstance(call, syntax.Call)
        and all(syntax.plain_text(argument.value) is not None for argument in call.arguments)
    }
    return any(name in _READERS and id(part) not in plain for name, part in mentions(definition))


def _passing_on(grammar: Grammar, sinks: set[ir.Symbol]) -> list[ir.Symbol]:
    """`sinks`, and each definition that can pass one an argument, directly or through others."""
    users: dict[ir.Symbol, list[ir.Symbol]] = {}
    for user in (*grammar.rules, *grammar.values, *grammar.seeds):
        for used in grammar.uses(user):
            if used.kind == "helper" or grammar.signatures.get(used):
                users.setdefault(used, []).append(user)
    return reachable(sinks, lambda symbol: users.get(symbol, ()))


def _fixed(template: syntax.Template) -> list[str]:
    return [part for part in template.parts if isinstance(part, str)]
