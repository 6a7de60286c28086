"""`genc import`: convert another tool's grammar to a spec."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.options import add_output
from genc.cli.terminal import plain, show_diagnostics, stderr
from genc.dsl.diagnostics import error
from genc.dsl.importers import FORMATS, import_grammar
from genc.dsl.importers.jsgf import declared_encoding
from genc.dsl.source import Location, Source
from genc.runtime.files import decoded, read_bytes, unfenced
from genc.runtime.outputs import Output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the grammar to convert")
    add_output(parser, "OUT.gen")
    parser.add_argument(
        "--from", dest="format", choices=sorted(FORMATS), help="default: told from the file"
    )


def run(arguments: Namespace) -> int:
    imported = import_grammar(unfenced(_read(arguments.file)), _read, arguments.format)
    show_diagnostics(imported.warnings)
    if out := arguments.out:
        Output(out, imported.files, arguments.force).write_text(imported.text)
        stderr.print(plain(f"Wrote {out}. Try `genc sample {out}`."), soft_wrap=True)
    else:
        sys.stdout.buffer.write(imported.text.encode())
    return 0


def _read(path: Path, at: Location | None = None) -> Source:
    data = read_bytes(path, at)
    if (encoding := declared_encoding(data)) and not _is_resaved(data):
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as problem:
            if not data.isascii():
                message = f"cannot read `{path}` as {encoding}, which its header names: {problem}"
                raise error("bad-encoding", message, at, "save it as UTF-8") from None
    return decoded(path, data)


def _is_resaved(data: bytes) -> bool:
    """Editors save as UTF-8 and leave the header alone. Other encodings are seldom valid UTF-8."""
    return not data.isascii() and data.decode(errors="ignore").encode() == data
