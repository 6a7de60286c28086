"""`genc import`: convert another tool's grammar to a spec."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.options import add_output
from genc.cli.terminal import plain, show_diagnostics, stderr
from genc.dsl.importers import FORMATS, import_grammar
from genc.runtime.files import read_source, unfenced
from genc.runtime.outputs import Output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the grammar to convert")
    add_output(parser, "OUT.gen")
    parser.add_argument(
        "--from", dest="format", choices=sorted(FORMATS), help="default: told from the file"
    )


def run(arguments: Namespace) -> int:
    source = unfenced(read_source(arguments.file))
    imported = import_grammar(source, read_source, arguments.format)
    show_diagnostics(imported.warnings)
    if out := arguments.out:
        Output(out, imported.files, arguments.force).write_text(imported.text)
        stderr.print(plain(f"Wrote {out}. Try `genc sample {out}`."), soft_wrap=True)
    else:
        sys.stdout.buffer.write(imported.text.encode())
    return 0
