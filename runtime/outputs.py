"""Writing a file that the user named, without losing what is there."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import astuple
from platformdirs import user_state_path

from genc.compiler.plans.entries import DataFile
from genc.dsl.diagnostics import error
from genc.dsl.source import locate
from genc.runtime.files import replacing

if TYPE_CHECKING:
    from genc.compiler.pipeline import Compiled

_PLACEHOLDER_BYTES = 16
"""No data fits in a file this small, such as `mktemp` or `echo` leaves."""
_FILE_NAME = re.compile(r'"([^"\n]*\.\w+)"')


class Output:
    """A file to write. Make it before the work starts, so that a refusal comes at once.

    It is never one of `inputs`, or inside one. Without `force`, it replaces only a file that
    genc wrote and that has not changed since.
    """

    def __init__(self, path: Path, inputs: Iterable[Path] = (), force: bool = False) -> None:
        self.path, self._target = path, Path(os.path.realpath(path))
        if not self._target.is_file():
            return
        places = [self._target, *self._target.parents]
        for given in filter(os.path.exists, inputs):
            if any(map(given.samefile, places)):
                message = f"writing `{path}` would replace the input `{given}`"
                raise error("would-overwrite", message, fix="choose another name")
        placeholder = 0 if self._target.suffix.lower() == ".gen" else _PLACEHOLDER_BYTES
        if not (force or self._target.stat().st_size <= placeholder or self._is_as_written()):
            message = f"`{path}` exists, and genc did not write it or it has changed since"
            fix = "choose another name, or replace it with `--force` (in Python, `force=True`)"
            raise error("would-overwrite", message, fix=fix)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """A temporary path to write to, which becomes the file only if the block succeeds."""
        with replacing(self.path) as temporary:
            yield temporary
        with suppress(OSError):  # Without the record, the next write needs `force`.
            if self._target.is_file():
                self._record.parent.mkdir(parents=True, exist_ok=True)
                self._record.write_bytes(self._version())

    def write_text(self, text: str) -> None:
        with self.replacing() as temporary:
            temporary.write_text(text, "utf-8")

    @property
    def _record(self) -> Path:
        """Kept apart from the file, as formats such as CSV have no place for a mark."""
        name = sha256(os.fsencode(self._target)).hexdigest()
        return user_state_path("genc") / "written" / name

    def _version(self) -> bytes:
        status = self._target.stat()
        return f"{status.st_size} {status.st_mtime_ns}".encode()

    def _is_as_written(self) -> bool:
        with suppress(OSError):
            return self._record.read_bytes() == self._version()
        return False


def files_of(compiled: "Compiled") -> Iterator[Path]:
    """A spec's own files, those that it has read so far, and those that it names."""
    modules, task = compiled.grammar.modules, compiled.plan.task
    yield from getattr(modules.loader, "opened", ())
    named = [compiled.path]
    for entry in astuple(task, recurse=False) if task else ():
        named += entry.paths if isinstance(entry, DataFile) else ()
    for module in modules.all:  # A rule that is not linked, or an overridden entry, names some too.
        named += (module.folder / name for name in _FILE_NAME.findall(module.file.source.text))
    yield from (locate(path, compiled.source.base) for path in named)
