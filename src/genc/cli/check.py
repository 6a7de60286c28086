"""`genc check`: report every mistake in specs."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from genc.cli.options import add_format, add_overrides
from genc.dsl.diagnostics import Diagnostic, GencError
from genc.dsl.source import Location
from genc.runtime.checking import check_source
from genc.runtime.files import read_source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("specs", type=Path, nargs="+", metavar="SPEC", help=".gen files")
    add_format(parser)
    add_overrides(parser)


def run(arguments: Namespace) -> int:
    found = [d for path in arguments.specs for d in _check(path, arguments.overrides)]
    found = list(dict.fromkeys(found))
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    with suppress(BrokenPipeError):  # The status is the verdict, whether or not all is read.
        if arguments.format == "json":
            print(json.dumps([_as_json(diagnostic) for diagnostic in found], indent=2))
        else:
            _show(found, errors)
    return min(errors, 1)


def _show(found: list[Diagnostic], errors: int) -> None:
    if found:
        from genc.cli.terminal import show_diagnostics

        show_diagnostics(found)
    counts = {"error": errors, "warning": len(found) - errors}
    summary = ", ".join(f"{n} {word}{'s' * (n > 1)}" for word, n in counts.items() if n)
    print(summary or "no problems found", file=sys.stderr)


def _check(path: Path, overrides: list[str]) -> list[Diagnostic]:
    try:
        return check_source(read_source(path), overrides)
    except GencError as problem:
        return list(problem.diagnostics)


def _as_json(diagnostic: Diagnostic) -> dict[str, Any]:
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        **_place(diagnostic.at),
        "fix": diagnostic.fix,
        "notes": [{"message": note.message, **_place(note.at)} for note in diagnostic.notes],
    }


def _place(at: Location | None) -> dict[str, Any]:
    keys = ("file", "line", "column", "end_line", "end_column", "source")
    if not at:
        return dict.fromkeys(keys)
    values = (
        at.source.name,
        at.line,
        at.column,
        *at.source.position(at.end),
        at.source.lines[at.line - 1],
    )
    return dict(zip(keys, values, strict=True))
