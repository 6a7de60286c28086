"""How files reach the compiler, which reads none itself."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from genc.dsl.source import Location, Source


class UnavailableError(Exception):
    """A value is needed that this run may not compute, such as a helper's under `genc check`."""


class Loader(Protocol):
    def identity(self, path: Path) -> Path:
        """The same path for every way to name one file."""

    def source(self, path: Path, at: Location | None) -> Source: ...

    def rows(self, path: Path) -> list[dict[str, Any]]: ...

    def standard_library(self) -> dict[str, Path]:
        """The files that `use std.name` can name."""

    def helper(self, path: Path, name: str) -> Callable[..., Any]:
        """A function of a `use python` module. This runs the module."""
