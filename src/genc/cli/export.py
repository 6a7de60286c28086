"""`genc export`: write a trained model as ONNX, which runs without torch."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.terminal import plain, stderr
from genc.dsl.diagnostics import GencError, error
from genc.runtime.export.folder import check_free
from genc.trained import Trained


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder that `genc run` wrote")
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="a new or empty folder, or an earlier export to replace",
    )


def run(arguments: Namespace) -> int:
    check_free(arguments.out)  # Before the seconds that loading a model takes.
    try:
        trained = Trained(arguments.run)
    except GencError as problem:
        if problem.diagnostics[0].code != "python-model":
            raise
        message = "this model cannot be exported: it is a `model python`"
        raise error("cannot-export", message, fix="use `genc predict RUN --python`") from None
    trained.export(arguments.out)
    megabytes = sum(path.stat().st_size for path in arguments.out.iterdir()) / 1e6
    stderr.print(plain(f"Wrote {arguments.out} ({megabytes:,.1f} MB)."), soft_wrap=True)
    return 0
