"""Imports of libraries that are installed only on request."""

import importlib
from types import ModuleType

from genc.dsl.diagnostics import error


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        message = f"this needs the `{missing.name}` package, which is not installed"
        fix = f'run `pip install ".[{extra}]"` in a clone of genc'
        raise error("missing-extra", message, fix=fix) from missing
