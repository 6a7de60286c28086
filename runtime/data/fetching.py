"""Downloading a benchmark by its pinned addresses and checksums."""

import os
from pathlib import Path

import pooch

from genc.dsl.diagnostics import error
from genc.runtime.data.datasets import data_folder
from genc.runtime.data.datasets.benchmark import Download


def fetch(file: Download) -> None:
    """Leaves a file with the right checksum as it is, and keeps no download with a wrong one."""
    path = data_folder() / file.path
    try:
        if not path.is_file() or pooch.file_hash(str(path)) != file.sha256:
            _download(file, path)
    except (OSError, ValueError) as problem:  # A malformed proxy address is a `ValueError`.
        fix = "check the network and any proxy, and that you can write to GENC_DATA_DIR"
        message = f"cannot fetch {file.url} into {path.parent}: {problem}"
        raise error("bad-download", message, fix=fix) from None


def _download(file: Download, path: Path) -> None:
    """Not with `pooch.retrieve`, whose files only their owner can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        pooch.HTTPDownloader()(file.url, str(temporary), None)
        if pooch.file_hash(str(temporary)) != file.sha256:
            message = f"{file.url} is not the file that was pinned: its checksum differs"
            raise error("bad-download", message, fix="try again, from another network")
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
