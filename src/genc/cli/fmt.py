"""`genc fmt`: format specs in place."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.dsl.diagnostics import GencError
from genc.dsl.formatter import format_source
from genc.runtime.files import read_source, replacing, specs_in


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "specs", type=Path, nargs="+", metavar="SPEC", help="a .gen file, or a folder of them"
    )
    parser.add_argument(
        "--check", action="store_true", help="change nothing; fail if a spec is not formatted"
    )


def run(arguments: Namespace) -> int:
    paths = [path for given in arguments.specs for path in _specs_at(given)]
    outcomes = [_format(path, arguments.check) for path in paths]
    return 0 if all(outcomes) else 1


def _specs_at(path: Path) -> list[Path]:
    return specs_in(path) if path.is_dir() else [path]


def _format(path: Path, check: bool) -> bool:
    """Whether the file is formatted afterwards."""
    try:
        source = read_source(path)
        formatted = format_source(source)
        if formatted == source.text:
            return True
        if not check:
            with replacing(path) as temporary:
                temporary.write_text(formatted, "utf-8")
    except GencError as problem:
        _report(problem)
        return False
    _report(f"{'would format' if check else 'formatted'} {path}")
    return not check


def _report(news: GencError | str) -> None:
    from genc.cli.terminal import plain, show_error, stderr  # A quiet run need not load rich.

    if isinstance(news, GencError):
        show_error(news)
    else:
        stderr.print(plain(news), soft_wrap=True)
