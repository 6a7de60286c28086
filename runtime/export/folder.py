"""An export's folder: it holds one whole export, and nothing else."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from msgspec import DecodeError, Struct, json

from genc.dsl.diagnostics import GencError, error
from genc.runtime.files import unwritable

FORMAT = 1

MANIFEST, DESCRIPTION, TOKENIZER = "export.json", "description.json", "tokenizer.json"
ENCODER, WEIGHTS, HEAD = "model.onnx", "model.onnx.data", "head.onnx"

_UNFINISHED = ".genc-unfinished-"
_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


class _Format(Struct):
    format: int


class _Manifest(_Format):
    checksums: dict[str, int]
    """The CRC-32 of each other file."""


def is_export(folder: Path) -> bool:
    """Whole or not."""
    return any((folder / name).exists() for name in (MANIFEST, ENCODER, HEAD))


def check_whole(folder: Path) -> None:
    """Weights that were changed, or copied from another export, would still give predictions."""
    try:
        checksums = _read_manifest(folder).checksums
        for name in sorted({DESCRIPTION, TOKENIZER, ENCODER, HEAD, *checksums}):
            if _checksum(folder / name) != checksums.get(name):
                raise _damaged(folder, f"`{name}` is not as it was written")
    except OSError as cause:
        name = Path(cause.filename or folder).name
        raise _damaged(folder, f"cannot read `{name}`: {cause.strerror}") from None
    except DecodeError as cause:
        raise _damaged(folder, f"cannot read `{MANIFEST}`: {cause}") from None


def check_free(folder: Path) -> None:
    """An export may go to a new folder, an empty one, or one that has only an earlier export."""
    if folder.is_dir():
        if not (foreign := sorted(set(folder.iterdir()) - _own_files(folder))):
            return
        message = f"`{folder}` holds `{foreign[0].name}`, which is no part of an export"
    elif os.path.lexists(folder):
        message = f"`{folder}` exists, and is not a folder"
    else:
        return
    raise error("would-overwrite", message, fix="name a new or empty folder")


@contextmanager
def replacing_export(folder: Path) -> Iterator[Path]:
    """A place to write an export's files, which move to `folder` only if the block succeeds."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, which may be a mounted volume or the only place open to the user.
        temporary = Path(mkdtemp(prefix=_UNFINISHED, dir=folder))
        try:
            yield temporary
            _move_in(temporary, folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
    except OSError as problem:
        raise unwritable(f"`{folder}`", problem) from None
    finally:
        with suppress(OSError):  # Unless they are empty.
            for each in made:
                each.rmdir()


def seal(folder: Path) -> None:
    """Records the files as they are now."""
    checksums = {path.name: _checksum(path) for path in sorted(folder.iterdir())}
    (folder / MANIFEST).write_bytes(json.encode(_Manifest(FORMAT, checksums)))
    for name in checksums:  # onnx lets only the owner read the weights.
        shutil.copymode(folder / MANIFEST, folder / name)


def _move_in(temporary: Path, folder: Path) -> None:
    check_free(folder)
    earlier = _own_files(folder) - {temporary}
    for path in list(temporary.iterdir()):
        earlier.discard(path.replace(folder / path.name))
    for path in earlier:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _own_files(folder: Path) -> set[Path]:
    """Those of an earlier export, finished or cut off, and the notes of file managers."""
    names = set(_FILE_MANAGERS)
    with suppress(OSError, DecodeError, GencError):
        names |= {MANIFEST, *_read_manifest(folder).checksums}
    return {
        path
        for path in folder.iterdir()
        if path.name.startswith(_UNFINISHED) or (path.name in names and path.is_file())
    }


def _read_manifest(folder: Path) -> _Manifest:
    text = (folder / MANIFEST).read_bytes()
    if (found := json.decode(text, type=_Format).format) != FORMAT:
        message = f"the export in `{folder}` has format {found}, and this genc reads {FORMAT}"
        raise error("model-format", message, fix="use the genc that wrote it, or export it again")
    return json.decode(text, type=_Manifest)


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            total = zlib.crc32(block, total)
    return total


def _damaged(folder: Path, cause: str) -> GencError:
    fix = "copy the whole folder again, or repeat `genc export`"
    return error("damaged-model", f"the export in `{folder}` is damaged: {cause}", fix=fix)
