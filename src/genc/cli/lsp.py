"""`genc lsp`: the language server, on standard input and output."""

import sys
from argparse import ArgumentParser, Namespace

from genc.runtime.extras import require


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")


def run(arguments: Namespace) -> int:
    require("pygls", "lsp")
    from genc.lsp.server import server

    # pygls closes the stream that it is given, and `main` still flushes standard output.
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        server.start_io(stdout=out)
    return server.status
