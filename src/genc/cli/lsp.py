"""`genc lsp`: the language server, on standard input and output."""

from argparse import ArgumentParser, Namespace

from genc.runtime.extras import require


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")


def run(arguments: Namespace) -> int:
    require("pygls", "lsp")
    from genc.lsp.server import server

    server.start_io()
    return 0
