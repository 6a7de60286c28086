"""A run folder: claiming it, and making sure that a resumed run is the same run."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import DecodeError, Struct, json
from msgspec.structs import astuple

from genc.dsl.diagnostics import error
from genc.runtime.experiment.report import REPORT
from genc.runtime.files import read_bytes, write_bytes

UNFINISHED = "unfinished"
"""The jobs' own folders lie here, until the report is written."""

_RUNS = Path("runs")
_IDENTITY = "run.json"
_EARLIER = "earlier"

TRAINING = 3


class Identity(Struct):
    """What a run was started from. `spec` and `data` are digests."""

    spec: str
    overrides: list[str]
    data: str
    training: int = 1
    """The version of the way that arms are trained. Arms of two versions are not compared."""


def default_folder(spec: str, identity: Identity, resume: bool) -> Path:
    """A new folder in `runs/`; or, to resume, the latest unfinished one of this run."""
    stem = re.sub(r"[^\w.-]+", "_", Path(spec).stem)
    if resume:
        return _latest_unfinished(stem, identity)
    name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (_RUNS / (f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(filter(_make, folders))


@contextmanager
def claim(folder: Path, identity: Identity, resume: bool) -> Iterator[None]:
    """Holds a folder that is new, empty or, with `resume`, this run's own."""
    _check(folder, identity, resume)
    _make(folder / UNFINISHED)
    lock = FileLock(folder / UNFINISHED / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        fix = "wait for it, or choose another folder with --out"
        raise error("run-busy", f"another run is writing to `{folder}`", fix=fix) from None
    try:
        if not is_finished(folder):
            _set_aside_earlier(folder, identity)
            write_bytes(folder / _IDENTITY, json.encode(identity))
        yield
    finally:
        lock.release()
        if is_finished(folder):
            shutil.rmtree(folder / UNFINISHED)


def is_finished(folder: Path) -> bool:
    return (folder / REPORT).exists()


def discard(folder: Path) -> None:
    """Takes back what `claim` made, so that the folder can be used again."""
    shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    (folder / _IDENTITY).unlink()
    with suppress(OSError):
        folder.rmdir()


def _set_aside_earlier(folder: Path, identity: Identity) -> None:
    """What an earlier release left unfinished is trained again. Its models are kept."""
    if (folder / _IDENTITY).exists() and _identity(folder).training < identity.training:
        for part in filter(Path.is_dir, list((folder / UNFINISHED).iterdir())):
            _make(folder / _EARLIER)
            part.rename(folder / _EARLIER / part.name)


def _make(folder: Path) -> bool:
    """Whether this call made the folder, which only one of two runs started together does."""
    try:
        folder.mkdir(parents=True)
    except OSError as problem:
        if os.path.lexists(folder):
            return False
        raise error("unwritable-file", f"cannot make `{folder}`: {problem.strerror}") from None
    return True


def _latest_unfinished(stem: str, identity: Identity) -> Path:
    named = _RUNS.glob(f"{stem}-{'[0-9]' * 8}-{'[0-9]' * 6}*")
    unfinished = [run for run in named if (run / _IDENTITY).exists() and not is_finished(run)]
    if not unfinished:
        message = f"`{_RUNS}` holds no unfinished run of `{stem}`"
        raise error("nothing-to-resume", message, fix="name the run's folder with --out")
    return max(unfinished, key=lambda run: (_identity(run) == identity, run))


def _check(folder: Path, identity: Identity, resume: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if resume and (folder / _IDENTITY).exists():
        _check_same(folder, identity)
    elif not (resume and list(folder.glob("[!.]*")) == [folder / UNFINISHED]):
        can_resume = (folder / _IDENTITY).exists() and not is_finished(folder)
        fix = "add --resume to finish it, or " * can_resume + "choose another folder with --out"
        raise error("run-exists", f"`{folder}` already exists, and is left as it is", fix=fix)


def _identity(folder: Path) -> Identity:
    try:
        return json.decode(read_bytes(folder / _IDENTITY), type=Identity)
    except DecodeError as problem:
        raise error("bad-run", f"`{folder / _IDENTITY}` is damaged: {problem}") from None


def _check_same(folder: Path, now: Identity) -> None:
    then = _identity(folder)
    if then.training > now.training:
        raise error("newer-run", f"`{folder}` was started by a later release", fix="upgrade genc")
    # An earlier release digested the data in its own way.
    if then == now or (then.training < now.training and astuple(then)[:2] == astuple(now)[:2]):
        return
    if then.spec != now.spec:
        change = "the spec has changed"
    elif then.overrides != now.overrides:
        change = (
            f"it was started with {' '.join(f'--set {o}' for o in then.overrides) or 'no --set'}"
        )
    else:
        change = "the data, or a file that the spec uses, has changed"
    fix = "restore what it was started with, or start a new run"
    raise error("run-changed", f"cannot resume `{folder}`: {change}", fix=fix)
