"""`genc sample`: stream examples."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO

from genc.cli.destination import format_of, opened
from genc.cli.options import add_output, add_spec, add_stream, count, positive
from genc.compiler.example import Example
from genc.runtime.data.writing import FORMATS, write_examples
from genc.runtime.outputs import files_of
from genc.runtime.sampling.stream import Stream, distinct
from genc.runtime.specs import load_spec, open_stream

_LINE_BY_LINE = ("jsonl", "chat")


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    add_stream(parser)
    parser.add_argument("-n", type=count, default=10, metavar="N", help="how many (default: 10)")
    parser.add_argument("--unique", action="store_true", help="never repeat a text")
    parser.add_argument("--format", choices=FORMATS, help="default: by FILE's suffix, else jsonl")
    add_output(parser, "FILE")
    parser.add_argument("--jobs", type=positive, default=1, metavar="N", help="worker processes")


def run(arguments: Namespace) -> int:
    compiled = load_spec(arguments.spec, arguments.overrides)
    stream = open_stream(compiled, arguments.seed, arguments.rule)
    if not (arguments.format or arguments.out) and sys.stdout.isatty():
        from genc.cli.examples import show_examples

        show_examples(_blocks(stream, arguments))
        return 0
    format = format_of(arguments)
    with opened(arguments, files_of(compiled)) as out:
        if arguments.jobs > 1 and format in _LINE_BY_LINE and not arguments.unique:
            from genc.runtime.sampling.workers import write_in_parallel

            write_in_parallel(stream, arguments.n, arguments.jobs, partial(_encoded, format), out)
        else:
            write_examples(_blocks(stream, arguments), format, out)
    return 0


def _blocks(stream: Stream, arguments: Namespace) -> Iterable[Sequence[Example]]:
    limit = None if arguments.unique else arguments.n
    blocks: Iterable[Sequence[Example]] = stream.blocks(limit)
    if arguments.jobs > 1:
        from genc.runtime.sampling.workers import draw_in_parallel

        blocks = draw_in_parallel(stream, limit, arguments.jobs)
    return _unique(blocks, arguments.n) if arguments.unique else blocks


def _unique(blocks: Iterable[Sequence[Example]], wanted: int) -> Iterator[Sequence[Example]]:
    found = 0
    for block in distinct(blocks, wanted):
        found += len(block)
        yield block
    if found < wanted:
        message = f"the grammar seems exhausted: it gave {found:,} distinct texts, not {wanted:,}"
        print(message, file=sys.stderr)


def _encoded(format: str, block: Sequence[Example]) -> bytes:
    write_examples([block], format, out := BytesIO())
    return out.getvalue()
