"""A spec in the making: its rules, their names, the files read and the warnings so far."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from attrs import define, field

from genc.dsl.diagnostics import Diagnostic, GencError, did_you_mean, error
from genc.dsl.importers.model import Choice, Option, Ref, Rule, references
from genc.dsl.mistakes import RESERVED
from genc.dsl.source import Location, Source

Reader = Callable[[Path, Location], Source]
"""Reads a file that is named at a place in another."""

START = "start"
_BUILT_INS_CALLED = "any cap int join len lower pick pieces range replace split text upper"


@define
class Names:
    """Gives each of the original's names one of ours, as like it as the language allows."""

    _given: dict[Hashable, str] = field(factory=dict)
    _taken: set[str] = field(factory=lambda: {START, *RESERVED, *_BUILT_INS_CALLED.split()})
    _clashes: Counter[str] = field(factory=Counter)

    def of(self, original: str, kind: Hashable = None, role: str = "") -> str:
        """One name for each original and kind. On a clash it gains `role`, or a number."""
        if (original, kind) not in self._given:
            name = stem = _identifier(original)
            if name in self._taken and role:
                name = stem = f"{stem}_{role}"
            while name in self._taken:
                self._clashes[stem] += 1
                name = f"{stem}_{self._clashes[stem] + 1}"
            self._given[original, kind] = name
            self._taken.add(name)
        return self._given[original, kind]


def _identifier(original: str) -> str:
    name = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", original)))
    if not name and original:
        return _identifier(unicodedata.name(original[0], "symbol").lower())
    return name if re.match(r"[^\W\d]", name) else f"n{name}"


@define
class Draft:
    source: Source
    _read: Reader
    names: Names = field(factory=Names)
    rules: dict[str, Rule] = field(factory=dict)
    helpers: dict[str, str] = field(factory=dict)
    """Definitions that stand in for features of the original, as source, by name."""
    warnings: list[Diagnostic] = field(factory=list)
    _files: dict[str, Source] = field(factory=dict)

    @property
    def top(self) -> Location:
        return self.source.whole_line(1)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(map(Path, [self.source.name, *self._files]))

    def read(self, path: Path, at: Location) -> Source:
        """The same object each time for the same file, however its path is spelt."""
        self._files.setdefault(os.path.normpath(self.source.name), self.source)
        name = os.path.normpath(path)
        if name not in self._files:
            self._files[name] = self._read(Path(name), at)
        return self._files[name]

    def warn(self, code: str, message: str, at: Location, fix: str | None = None) -> None:
        self.warnings.append(Diagnostic(code, message, at, fix, severity="warning"))

    def warn_once(self, code: str, message: str, at: Location, fix: str | None = None) -> None:
        if all(warning.code != code for warning in self.warnings):
            self.warn(code, message, at, fix)

    def helper(self, name: str, definition: str) -> str:
        """Adds a definition whose source has `NAME` for its own name, and gives that name."""
        name = self.names.of(name, "helper")
        self.helpers[name] = definition.replace("NAME", name)
        return name

    def start_with(self, options: Iterable[Option]) -> None:
        self.rules = {START: Rule(Choice(tuple(options)), self.top), **self.rules}

    def start_with_unused(self, lacking: str) -> None:
        """For a file that says nowhere where to start."""
        used = {ref.name for rule in self.rules.values() for ref in references(rule.body)}
        own = [name for name, rule in self.rules.items() if rule.at.source is self.source]
        roots = [name for name in own if name not in used] or list(self.rules)[:1]
        message = f"this grammar has no {lacking}, so `start` draws any rule that no other uses"
        self.warn("import-no-start", message, self.top)
        self.start_with(Option(Ref(name, self.top)) for name in roots)

    def undefined(self) -> list[Ref]:
        """The first reference to each rule that is missing."""
        found: dict[str, Ref] = {}
        for rule in self.rules.values():
            for ref in references(rule.body):
                if ref.name not in self.rules:
                    found.setdefault(ref.name, ref)
        return list(found.values())


def not_defined(at: Location, written: str, known: Iterable[str]) -> GencError:
    close = did_you_mean(written, (name for name in known if name[0] == written[0]))
    fix = close or "define it, or import a file that includes this one"
    return error("import-undefined", f"`{written}` is never defined", at, fix)
