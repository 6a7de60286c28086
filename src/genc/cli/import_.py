"""`genc import`: convert another tool's grammar to a spec."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.terminal import plain, show_diagnostics, stderr
from genc.dsl.diagnostics import error
from genc.dsl.importers import FORMATS, import_grammar
from genc.runtime.files import read_source, replacing, unfenced


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the grammar to convert")
    parser.add_argument("-o", dest="out", type=Path, metavar="OUT.gen", help="default: stdout")
    parser.add_argument(
        "--from", dest="format", choices=sorted(FORMATS), help="default: told from the file"
    )


def run(arguments: Namespace) -> int:
    source = unfenced(read_source(arguments.file))
    imported = import_grammar(source, read_source, arguments.format)
    show_diagnostics(imported.warnings)
    if arguments.out:
        _write(imported.text, arguments.out, arguments.file)
    else:
        sys.stdout.buffer.write(imported.text.encode())
    return 0


def _write(text: str, out: Path, original: Path) -> None:
    if out.exists() and out.samefile(original):
        message = f"`{out}` is the grammar being imported"
        raise error("would-overwrite", message, fix=f"write `-o {out.stem}.gen`")
    with replacing(out) as temporary:
        temporary.write_text(text, "utf-8")
    stderr.print(plain(f"Wrote {out}. Try `genc sample {out}`."), soft_wrap=True)
