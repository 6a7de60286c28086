"""Every name in a spec and the files it uses, with the place that defines it."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from attrs import evolve, field, frozen

from genc.compiler.grammar import Grammar, Module, Named, Reference
from genc.compiler.ir import Symbol
from genc.compiler.pipeline import Compiled, analyse
from genc.dsl import syntax
from genc.dsl.source import Location, Source
from genc.dsl.syntax import walk
from genc.runtime.specs import DiskLoader

Sources = Mapping[Path, Source]
"""Texts that stand in for the files at these resolved paths."""


@frozen
class EditorLoader(DiskLoader):
    runs_python: bool = field(default=False, init=False)
    unsaved: Sources = field(factory=dict, kw_only=True)

    def source(self, path: Path, at: Location | None) -> Source:
        return self.unsaved.get(self.identity(path)) or super().source(path, at)


@frozen
class Names:
    compiled: Compiled

    @classmethod
    def of(cls, source: Source, unsaved: Sources) -> "Names":
        return cls(analyse(source, EditorLoader(unsaved=unsaved)))

    @property
    def source(self) -> Source:
        return self.compiled.source

    @property
    def grammar(self) -> Grammar:
        return self.compiled.grammar

    @cached_property
    def references(self) -> list[Reference]:
        """Each name as one word. A definition refers to itself."""
        found = {ref.at: ref for ref in self.grammar.references}
        for module in self.grammar.modules.all:
            found |= {ref.at: ref for ref in self._unrecorded(module)}
        return list(dict.fromkeys(map(_one_word, found.values())))

    @cached_property
    def definitions(self) -> dict[Symbol, Named]:
        modules = self.grammar.modules.all
        return {symbol: node for module in modules for symbol, node in module.definitions.items()}

    def reference_at(self, offset: int) -> Reference | None:
        own = (ref for ref in self.references if ref.at.source is self.source)
        return next((ref for ref in own if ref.at.start <= offset <= ref.at.end), None)

    def _unrecorded(self, module: Module) -> Iterator[Reference]:
        """The resolver records the uses in rules, expressions and entries. These are the rest."""
        for definition in module.file.definitions:
            if isinstance(definition, syntax.Block):
                yield from _in_keys(definition, module)
            for node in walk(definition):
                yield from (Reference(name.at, name.at) for name in introduced_by(node))
                if isinstance(node, syntax.Call):
                    yield from self._keywords(node, module)

    def _keywords(self, call: syntax.Call, module: Module) -> Iterator[Reference]:
        symbol = module.names.get(call.callee.name)
        callee = self.definitions.get(symbol) if symbol else None
        if isinstance(callee, syntax.Rule | syntax.Def):
            parameters = {each.name.name: each.name.at for each in callee.parameters}
            for argument in call.arguments:
                if argument.keyword in parameters:
                    at = _opening(argument.at, argument.keyword)
                    yield Reference(at, parameters[argument.keyword])


def introduced_by(node: syntax.Node) -> list[syntax.Name]:
    """The names that a node itself defines or binds."""
    if isinstance(node, Named | syntax.Parameter | syntax.Bind | syntax.Draw | syntax.Assign):
        return [node.name]
    if isinstance(node, syntax.Each | syntax.Loop):
        return [name for name in walk(node.target) if isinstance(name, syntax.Name)]
    return []


def _in_keys(block: syntax.Block, module: Module) -> Iterator[Reference]:
    """The rules and seeds that have weights, and the constants that are set or swept."""
    for entry in block.entries:
        key = str(entry.key)
        name = key.partition(".")[0] if block.name == "weights" else key
        if block.name in ("weights", "set", "sweep") and name in module.names:
            yield Reference(_opening(entry.at, name), module.names[name].at)


def _opening(at: Location, word: str) -> Location:
    return evolve(at, end=at.start + len(word))


def _one_word(reference: Reference) -> Reference:
    """The `city` of `lex.city`, or the `who` of `who.name`."""
    at, definition = reference.at, reference.definition
    words = list(re.finditer(r"\w+", at.text))
    word = words[0] if definition.source is at.source else words[-1]
    return Reference(
        Location(at.source, at.start + word.start(), at.start + word.end()), definition
    )
