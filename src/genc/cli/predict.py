"""`genc predict`: apply a trained model to new text."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec

from genc.compiler.example import Example
from genc.dsl.diagnostics import error
from genc.runtime.data.inputs import read_inputs
from genc.runtime.data.writing import FORMATS, write_examples
from genc.runtime.files import read_source
from genc.trained import Trained

_BLOCK = 1024


def add_run(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder that `genc run` wrote")
    parser.add_argument(
        "--python", action="store_true", help="let a `model python` run the file that defines it"
    )


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="a data file, or a .txt file with a text on each line (default: standard input)",
    )
    parser.add_argument("--format", choices=FORMATS, default="jsonl", help="default: jsonl")


def run(arguments: Namespace) -> int:
    trained = Trained(arguments.run, python=arguments.python)
    inputs: Iterator[Example]
    if arguments.file is None:
        inputs = _piped(sys.stdin.buffer)
    elif arguments.file.suffix.lower() in ("", ".txt"):
        inputs = map(Example, filter(None, map(str.strip, read_source(arguments.file).lines)))
    else:
        inputs = iter(read_inputs(arguments.file, trained.task))
    # Someone who is typing wants an answer to each line.
    size = 1 if arguments.file is None and sys.stdin.isatty() else _BLOCK
    write_examples(_predictions(trained, inputs, size), arguments.format, sys.stdout.buffer)
    return 0


def _predictions(
    trained: Trained, inputs: Iterator[Example], size: int
) -> Iterator[Sequence[Example]]:
    while block := list(islice(inputs, size)):
        yield trained.predict(block)
        sys.stdout.buffer.flush()


def _piped(stream: BinaryIO) -> Iterator[Example]:
    """Each line is a text, or an example in the JSON that `genc sample` writes."""
    for number, raw in enumerate(stream, 1):
        try:
            line = raw.decode("utf-8-sig").strip()
            if line.startswith('{"'):
                yield msgspec.json.decode(line, type=Example)
            elif line:
                yield Example(line)
        except ValueError as cause:
            fix = 'send UTF-8 lines, each a text or JSON like {"text": "..."}'
            raise error("bad-row", f"standard input, line {number}: {cause}", fix=fix) from None
