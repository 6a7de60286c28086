"""Reading and writing users' files."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from genc.dsl import limits
from genc.dsl.diagnostics import GencError, did_you_mean, error
from genc.dsl.source import Location, Source

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)


def read_bytes(path: Path, at: Location | None = None) -> bytes:
    """`at` is the place in a spec that names the file."""
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or limits.FILE_BYTES, limits.FILE_BYTES) + 1)
    except FileNotFoundError:
        fix = did_you_mean(path.name, (sibling.name for sibling in path.parent.glob("*")))
        fix = fix or "check the path; those in a spec start from the spec's folder"
        raise error("file-not-found", f"there is no file `{path}`", at, fix) from None
    except (OSError, ValueError) as problem:
        cause = getattr(problem, "strerror", problem)
        raise error("unreadable-file", f"cannot read `{path}`: {cause}", at) from None
    if len(data) > limits.FILE_BYTES:
        raise error("too-large", f"`{path}` is larger than {limits.FILE_BYTES:,} bytes", at)
    return data


def read_source(path: Path, at: Location | None = None) -> Source:
    """A UTF-8 file's text, without a byte-order mark and with `\\n` for every line end."""
    return decoded(path, read_bytes(path, at))


def decoded(path: Path, data: bytes) -> Source:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        start = len(problem.object[: problem.start].decode())
        source = Source(str(path), problem.object.decode(errors="replace"))
        place = Location(source, start, start + 1)
        raise error("not-utf8", "this file is not UTF-8", place, "save it as UTF-8") from None
    return Source(str(path), text.replace("\r\n", "\n").replace("\r", "\n"))


def unfenced(source: Source) -> Source:
    """Data copied from a chat comes in a Markdown code block. Its lines keep their numbers."""
    fenced = _FENCED.fullmatch(source.text)
    return Source(source.name, fenced[1] + fenced[2]) if fenced else source


def specs_in(folder: Path) -> list[Path]:
    """The specs in a folder and below it, but not in hidden folders such as `.venv`."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += (Path(parent, name) for name in names if name.endswith(".gen"))
    return sorted(found)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` only if the block succeeds."""
    if path.is_dir():
        raise error("unwritable-file", f"cannot write `{path}`: it is a folder", fix="name a file")
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device, such as /dev/stdout, holds nothing to lose.
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield temporary
        if target.is_file():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as problem:
        raise unwritable(f"`{path}`", problem) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def unwritable(what: str, problem: OSError) -> GencError:
    fix = "free some space, or write to another disk" if problem.errno in NO_ROOM else None
    return error("unwritable-file", f"cannot write {what}: {problem.strerror or problem}", fix=fix)
