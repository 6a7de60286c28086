"""Where a command writes examples, and in which format."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from genc.runtime.data.writing import FORMATS
from genc.runtime.outputs import Output

_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {".yml": "rasa", ".yaml": "rasa"}


def format_of(arguments: Namespace) -> str:
    suffix = arguments.out.suffix.lower() if arguments.out else ""
    return str(arguments.format or _BY_SUFFIX.get(suffix, "jsonl"))


@contextmanager
def opened(arguments: Namespace, inputs: Iterable[Path]) -> Iterator[BinaryIO]:
    if not arguments.out:
        yield sys.stdout.buffer
        return
    output = Output(arguments.out, inputs, arguments.force)
    with output.replacing() as draft, draft.open("wb") as out:
        yield out
