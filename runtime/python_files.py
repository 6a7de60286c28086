"""Runs a user's Python file, which can import the modules beside it."""

import importlib.util
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

from genc.compiler.support.tracebacks import python_place
from genc.dsl.diagnostics import error


def import_file(path: Path) -> ModuleType:
    name = f"genc_helpers.{path.stem}"
    spec = importlib.util.spec_from_file_location(
        name, path, loader=SourceFileLoader(name, str(path))
    )
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _SIBLINGS.folders[name] = str(path.absolute().parent)
    if _SIBLINGS not in sys.meta_path:
        sys.meta_path.append(_SIBLINGS)
    try:
        spec.loader.exec_module(module)
    except Exception as exception:
        frames = traceback.walk_tb(exception.__traceback__)
        own = [(frame, line) for frame, line in frames if frame.f_code.co_filename == str(path)]
        message = f"loading `{path.name}` raised {type(exception).__name__}: {exception}"
        raise error("python-error", message, python_place(*own[-1]) if own else None) from None
    return module


class _SiblingFinder:
    """Finds the modules beside a user's file, for that file and for them, and for nobody else.

    On `sys.path`, the folder would answer every library's optional imports too.
    """

    def __init__(self) -> None:
        self.folders: dict[str, str] = {}
        """The folder of each user's module, by the module's name."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        importer = _importer()
        folder = self.folders.get(importer) or self.folders.get(importer.partition(".")[0])
        if path is None and folder and (spec := PathFinder.find_spec(name, [folder])):
            self.folders[name] = folder
            return spec
        return None


def _importer() -> str:
    """The name of the module whose import is being served."""
    names = (
        str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe())
    )
    machinery = (__name__, "importlib", "_frozen_importlib")
    return next((name for name in names if not name.startswith(machinery)), "")


_SIBLINGS = _SiblingFinder()
