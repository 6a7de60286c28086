"""Renames a name in every spec that uses it, or says why that would not be safe."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from genc.dsl.diagnostics import GencError, error
from genc.dsl.mistakes import RESERVED
from genc.dsl.source import Location, Source
from genc.lsp.names import Names, Sources
from genc.runtime.files import read_source


def uses(definition: Location, specs: Iterable[Names]) -> list[Location]:
    """Each place that names a definition, the definition included."""
    found = {
        _identity(ref.at): ref.at
        for names in specs
        for ref in names.references
        if ref.definition.start == definition.start
        and _path(ref.definition.source) == _path(definition.source)
    }
    return [found[key] for key in sorted(found)]


def specs_that_see(
    definition: Location, paths: Iterable[Path], unsaved: Sources
) -> Iterator[Names]:
    for path in paths:
        with suppress(GencError):
            source = unsaved.get(path) or read_source(path)
            if definition.text in source.text:
                names = Names.of(source, unsaved)
                if _path(definition.source) in (
                    _path(m.file.source) for m in names.grammar.modules.all
                ):
                    yield names


def rename(definition: Location, name: str, specs: list[Names], unsaved: Sources) -> list[Location]:
    """The places to write `name` in."""
    _check_request(definition, name, specs)
    places = uses(definition, specs)
    edited = {**unsaved, **_edited(places, name)}
    for before in specs:
        after = Names.of(edited.get(_path(before.source), before.source), edited)
        if _structure(after) != _structure(before):
            raise error(
                "rename", f"`{name}` would clash with a name in {Path(before.source.name).name}"
            )
    return places


def _check_request(definition: Location, name: str, specs: list[Names]) -> None:
    if name in RESERVED or not re.fullmatch(r"[^\W\d]\w*", name):
        raise error("rename", f"`{name}` cannot be a name")
    if definition.text == "start" and definition.column == 1:
        raise error("rename", "`start` is where sampling begins, so it keeps its name")
    modules = specs[0].grammar.modules
    foreign = {*modules.helpers.values(), *modules.loader.standard_library().values()}
    if _path(definition.source) in map(Path.resolve, foreign):
        raise error("rename", "this name belongs to Python or to the standard library")
    for module in (module for names in specs for module in names.grammar.modules.all):
        if module.broken:
            file = Path(module.file.source.name).name
            raise error("rename", f"fix the errors in {file} first: they may hide uses of the name")


def _edited(places: list[Location], name: str) -> dict[Path, Source]:
    by_file = defaultdict(list)
    for at in places:
        by_file[_path(at.source)].append(at)
    edited = {}
    for path, found in by_file.items():
        source = found[0].source
        starts, ends = [0, *(at.end for at in found)], [*(at.start for at in found), None]
        kept = (source.text[start:end] for start, end in zip(starts, ends, strict=True))
        edited[path] = Source(source.name, name.join(kept))
    return edited


def _structure(names: Names) -> tuple[list[int], list[str]]:
    """Which uses share a definition, and what is wrong: a rename must change neither."""
    numbers: dict[Location, int] = {}
    shared = [numbers.setdefault(ref.definition, len(numbers)) for ref in names.references]
    return shared, [diagnostic.code for diagnostic in names.grammar.diagnostics]


def _identity(at: Location) -> tuple[Path, int]:
    return _path(at.source), at.start


def _path(source: Source) -> Path:
    return Path(source.name).resolve()
