"""Loads specs from disk: the compiler's way to files and to Python."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from attrs import field, frozen

import genc.compiler
from genc.compiler.example import Example
from genc.compiler.loader import UnavailableError
from genc.compiler.pipeline import Compiled, compile_spec
from genc.compiler.program import Program
from genc.compiler.support.tracebacks import python_place
from genc.dsl.diagnostics import error
from genc.dsl.source import Location, Source
from genc.runtime.files import read_source, unfenced


@frozen
class DiskLoader:
    runs_python: bool = True
    opened: set[Path] = field(factory=set)
    """Every file read so far, which a resumed run must find unchanged."""
    _modules: dict[Path, ModuleType] = field(factory=dict)

    def identity(self, path: Path) -> Path:
        return Path(os.path.realpath(path)) if "\0" not in str(path) else path

    def source(self, path: Path, at: Location | None) -> Source:
        self.opened.add(path)
        return unfenced(read_source(path, at))

    def rows(self, path: Path) -> list[dict[str, Any]]:
        from genc.runtime.data.tables import read_rows

        self.opened.add(path)
        return read_rows(path)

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


def load_spec(path: Path, overrides: Sequence[str] = ()) -> Compiled:
    return compile_text(read_source(path), overrides)


def compile_text(source: Source, overrides: Sequence[str] = (), python: bool = True) -> Compiled:
    """Without `python`, whatever needs a `use python` helper raises `UnavailableError`."""
    return compile_spec(source, DiskLoader(python), overrides)


def link_program(compiled: Compiled, rule: str = "start") -> Program:
    """The program of the first repeat. Real data is read only if the rule uses it."""
    return compiled.link(partial(training_examples, compiled), rule)


def training_examples(compiled: Compiled) -> Sequence[Example]:
    from genc.runtime.data.splits import load_train  # Most grammars start without it.

    return load_train(compiled)


def import_file(path: Path) -> ModuleType:
    """Run a user's module. As for a script, the modules beside it can be imported."""
    name = f"genc_helpers.{path.stem}"
    spec = importlib.util.spec_from_file_location(
        name, path, loader=SourceFileLoader(name, str(path))
    )
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except Exception as exception:
        frames = [
            f
            for f in traceback.walk_tb(exception.__traceback__)
            if f[0].f_code.co_filename == str(path)
        ]
        at = python_place(*frames[-1]) if frames else None
        message = f"loading `{path.name}` raised {type(exception).__name__}: {exception}"
        raise error("python-error", message, at) from None
    return module
