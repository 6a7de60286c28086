"""Loads specs from disk: the compiler's way to files and to Python."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import field, frozen

import genc.compiler
from genc.compiler.example import Example
from genc.compiler.loader import UnavailableError
from genc.compiler.pipeline import Compiled, compile_spec
from genc.compiler.program import Program
from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source, locate
from genc.runtime.files import read_source, unfenced
from genc.runtime.python_files import import_file
from genc.runtime.sampling.sampler import Sampler
from genc.runtime.sampling.stream import Stream


@frozen
class DiskLoader:
    runs_python: bool = True
    opened: set[Path] = field(factory=set)
    """Every file read so far, which a resumed run must find unchanged."""
    base: Path = field(factory=Path.cwd)
    """The folder that paths start from."""
    _modules: dict[Path, ModuleType] = field(factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process runs the `use python` modules for itself."""
        return DiskLoader, (self.runs_python, self.opened, self.base)

    def identity(self, path: Path) -> Path:
        return Path(os.path.realpath(self.base / path)) if "\0" not in str(path) else path

    def source(self, path: Path, at: Location | None) -> Source:
        text = unfenced(read_source(self._open(path), at)).text
        return Source(str(path), text, self.base)

    def rows(self, path: Path) -> list[dict[str, Any]]:
        from genc.runtime.data.tables import read_rows

        return read_rows(self._open(path))

    def standard_library(self) -> dict[str, Path]:
        folder = Path(genc.compiler.__file__).with_name("std")
        return {path.stem: path for path in sorted(folder.glob("*.gen"))}

    def helper(self, path: Path, name: str) -> Callable[..., Any]:
        if not self.runs_python:
            raise UnavailableError
        path = self.identity(path)
        if path not in self._modules:
            self._modules[path] = import_file(path)
        if not hasattr(self._modules[path], name):
            raise error("python-error", f"running `{path}` did not define `{name}`")
        function: Callable[..., Any] = getattr(self._modules[path], name)
        return function

    def _open(self, path: Path) -> Path:
        self.opened.add(self.base / path)
        return locate(path, self.base)


def load_spec(path: Path, overrides: Sequence[str] = ()) -> Compiled:
    return compile_text(read_source(path), overrides)


def compile_text(source: Source, overrides: Sequence[str] = (), python: bool = True) -> Compiled:
    """Without `python`, whatever needs a `use python` helper raises `UnavailableError`."""
    return compile_spec(source, DiskLoader(python, base=source.base), overrides)


def link_program(compiled: Compiled, rule: str = "start") -> Program:
    """The program of the first repeat. Real data is read only if the rule uses it."""
    return compiled.link(partial(training_examples, compiled), rule)


def open_stream(compiled: Compiled, seed: int | str, rule: str, observed: bool = False) -> Stream:
    sampler = Sampler(link_program(compiled, rule), traced=False, observed=observed)
    return Stream(compiled, sampler, seed, rule)


def training_examples(compiled: Compiled) -> Sequence[Example]:
    from genc.runtime.data.splits import load_train  # Most grammars start without it.

    return load_train(compiled)
