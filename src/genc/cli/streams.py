"""Standard output and error, whatever they are connected to."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import IO


def prepare() -> None:
    """A pipe or a file gets UTF-8, as data does. A terminal gets escapes for what it lacks."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The process was started with it closed.
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


def discard(stream: IO[str]) -> None:
    """Drop all further output, including what Python flushes as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def finish() -> None:
    """Flush what can still be written, so that the exit status stays the command's own."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            discard(stream)
