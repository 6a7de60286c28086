"""Follows `use`, and gives each file the table of names that it can see."""

import ast as python
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from attrs import define, field

from genc.compiler.grammar import Module, Named
from genc.compiler.ir import Symbol
from genc.compiler.loader import Loader
from genc.dsl import limits, syntax
from genc.dsl.diagnostics import Diagnostic, GencError, Note, error, one_of
from genc.dsl.parser import Parsed, parse_what_parses
from genc.dsl.source import Location, Source


@define
class ModuleReader:
    loader: Loader
    diagnostics: list[Diagnostic] = field(factory=list)
    all: list[Module] = field(factory=list)
    helpers: dict[Symbol, Path] = field(factory=dict)
    _by_path: dict[Path, tuple[dict[str, Symbol], set[str]]] = field(factory=dict)
    _open: dict[Path, str] = field(factory=dict)
    _stems: Counter[str] = field(factory=Counter)
    _symbols: int = 0

    def add(self, parsed: Parsed, prefix: str = "") -> Module:
        self.diagnostics += parsed.problems
        path = Path(parsed.file.source.name)
        uses = [use for use in parsed.file.definitions if isinstance(use, syntax.Use)]
        folder = path.parent.joinpath(*(use.path for use in uses if use.kind == "folder"))
        module = Module(parsed.file, folder, prefix, set(parsed.broken))
        if "use" in module.broken:
            module.broken.add("*")
        for definition in parsed.file.definitions:
            if isinstance(definition, Named):
                self._define(module, definition)
        self._open[self.loader.identity(path)] = path.name
        for use in uses:
            self._use(module, use)
        self._open.popitem()
        self.all.append(module)
        return module

    def new_code(self) -> str:
        self._symbols += 1
        return f"g{self._symbols}"

    def _define(self, module: Module, definition: Named) -> None:
        name, code = definition.name, self.new_code()
        match definition:
            case syntax.Rule():
                symbol = Symbol("rule", name.name, code, name.at)
            case syntax.Const():
                symbol = Symbol("constant", name.name, code, name.at)
            case syntax.Def():
                symbol = Symbol("function", name.name, code, name.at)
            case syntax.Seed():
                symbol = Symbol("seed", name.name, code, name.at)
        if first := module.names.get(name.name):
            fix = "join the two with `|`" if first.kind == symbol.kind == "rule" else "rename one"
            self.diagnostics.append(duplicate(name.name, name.at, first.at, fix))
        else:
            module.names[name.name] = symbol
            module.definitions[symbol] = definition

    def _use(self, module: Module, use: syntax.Use) -> None:
        if use.kind == "folder":
            return
        try:
            names, broken = self._load(self._path(module, use), use)
        except GencError as problem:
            self.diagnostics += problem.diagnostics
            names, broken = {}, {"*"}
        prefixes = [f"{use.alias.name}."] if use.alias else [""]
        if use.kind == "std" and not use.alias:
            prefixes.append(f"{use.path}.")
        module.broken.update((p + name for p in prefixes for name in broken), broken & {"*"})
        for name, symbol in names.items():
            if not name.startswith("_"):
                for prefix in prefixes:
                    self._import(module, use, prefix + name, symbol)
        if len(module.names) > limits.ELEMENTS:
            raise error("too-large", f"this brings in over {limits.ELEMENTS:,} names", use.at)

    def _import(self, module: Module, use: syntax.Use, name: str, symbol: Symbol) -> None:
        # A file keeps its own `start`; and the standard library can grow without breaking specs.
        seen = module.names.setdefault(name, symbol)
        if seen is not symbol and name != "start" and use.kind != "std":
            fix = f"rename one, or write `{use.at.text} as other` and say `other.{name}`"
            self.diagnostics.append(duplicate(name, seen.at, symbol.at, fix))

    def _path(self, module: Module, use: syntax.Use) -> Path:
        if use.kind != "std":
            return module.folder / use.path
        library = self.loader.standard_library()
        if use.path not in library:
            message = f"the standard library has no `{use.path}`"
            raise error("unknown-module", message, use.at, one_of(use.path, library))
        return library[use.path]

    def _load(self, path: Path, use: syntax.Use) -> tuple[dict[str, Symbol], set[str]]:
        identity = self.loader.identity(path)
        if identity in self._open:
            cycle = [*list(self._open.values())[list(self._open).index(identity) :], path.name]
            message = f"these files use each other: {' -> '.join(cycle)}"
            raise error("import-cycle", message, use.at, "move what they share to a third file")
        if len(self._open) > limits.NESTING:
            raise error("too-nested", f"files use files more than {limits.NESTING} deep", use.at)
        if identity not in self._by_path:
            source = self.loader.source(path, use.at)
            if use.kind == "python":
                self._by_path[identity] = {s.name: s for s in self._helpers(source, path)}, set()
            else:
                used = self.add(parse_what_parses(source), self._prefix(path))
                self._by_path[identity] = used.names, used.broken
        return self._by_path[identity]

    def _prefix(self, path: Path) -> str:
        stem = re.sub(r"\W|^(?=\d)", "_", path.stem)
        self._stems[stem] += 1
        return f"{stem}{self._stems[stem] if self._stems[stem] > 1 else ''}."

    def _helpers(self, source: Source, path: Path) -> Iterator[Symbol]:
        for name, line in _python_names(source).items():
            symbol = Symbol("helper", name, self.new_code(), source.whole_line(line))
            self.helpers[symbol] = path
            yield symbol


def duplicate(name: str, at: Location, first: Location, fix: str) -> Diagnostic:
    note = Note("also defined here", first)
    return Diagnostic("duplicate-name", f"`{name}` is defined twice", at, fix, (note,))


def _python_names(source: Source) -> dict[str, int]:
    """The functions and classes that a module defines, with their lines, without running it."""
    try:
        pending: list[python.AST] = [python.parse(source.text)]
    except (SyntaxError, ValueError, RecursionError) as problem:
        at = source.whole_line(min(getattr(problem, "lineno", 1) or 1, len(source.lines)))
        cause = getattr(problem, "msg", problem)
        raise error(
            "python-syntax", f"this is not valid Python: {cause}", at, "mend the module"
        ) from None
    names = {}
    for node in pending:
        match node:
            case python.FunctionDef(name) | python.ClassDef(name):
                names[name] = node.lineno
            case python.Assign([python.Name(name)], python.Lambda()):
                names[name] = node.lineno
            case python.Module() | python.If() | python.Try() | python.ExceptHandler():
                pending += python.iter_child_nodes(node)
    return names
