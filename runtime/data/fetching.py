"""Downloading a benchmark by its pinned addresses and checksums."""

import logging

import pooch

from genc.dsl.diagnostics import error
from genc.runtime.data.datasets import data_folder
from genc.runtime.data.datasets.benchmark import Download


def fetch(file: Download) -> None:
    """Leaves a file with the right checksum as it is, and keeps no download with a wrong one."""
    path = data_folder() / file.path
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent)
    except ValueError:
        message = f"{file.url} is not the file that was pinned: its checksum differs"
        raise error("bad-download", message, fix="try again, from another network") from None
    except OSError as problem:
        fix = "check the network, and that GENC_DATA_DIR names a folder that you can write to"
        message = f"cannot fetch {file.url} into {path.parent}: {problem}"
        raise error("bad-download", message, fix=fix) from None
