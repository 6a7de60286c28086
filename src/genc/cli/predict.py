"""`genc predict`: apply a trained model to new text."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from genc.cli.destination import format_of, opened
from genc.cli.options import add_output
from genc.dsl.diagnostics import error
from genc.runtime.data.inputs import piped_inputs, read_inputs
from genc.runtime.data.writing import FORMATS, write_examples
from genc.runtime.tasks.prediction import Prediction
from genc.trained import Trained

_BLOCK = 1024


def add_run(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run", type=Path, metavar="RUN", help="a folder that `genc run` or `genc export` wrote"
    )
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
        help="a data file or folder, or a .txt file with a text on each line "
        "(default: standard input)",
    )
    add_output(parser, "OUT")
    parser.add_argument("--format", choices=FORMATS, help="default: by OUT's suffix, else jsonl")
    parser.add_argument(
        "--min-confidence",
        type=_chance,
        default=0.0,
        metavar="P",
        help="below this confidence, from 0 to 1, give no target and leave a span out",
    )


def run(arguments: Namespace) -> int:
    trained = Trained(arguments.run, python=arguments.python)
    if arguments.file is None:
        inputs = piped_inputs(sys.stdin.buffer, trained.task)
    else:
        inputs = iter(read_inputs(arguments.file, trained.task))
    # Someone who is typing wants an answer to each line.
    size = 1 if arguments.file is None and sys.stdin.isatty() else _BLOCK
    blocks = _predictions(trained, inputs, size, arguments.min_confidence)
    with opened(arguments, filter(None, [arguments.run, arguments.file])) as out:
        write_examples(blocks, format_of(arguments), out)
    return 0


def _predictions(
    trained: Trained, inputs: Iterator[Prediction], size: int, least: float
) -> Iterator[Sequence[Prediction]]:
    """One for each input. The model never sees a blank text."""
    while block := list(islice(inputs, size)):
        answers = iter(trained.predict([each for each in block if each.text.strip()]))
        made = [each.answered(next(answers)) if each.text.strip() else each for each in block]
        if least and any(each.lacks_confidence for each in made):
            message = "this model gives no confidence, so `--min-confidence` has nothing to go by"
            raise error("no-confidence", message, fix="leave the option out")
        yield [each.abstaining(least) for each in made]
        sys.stdout.buffer.flush()


def _chance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (chance := float(text)) <= 1:
            return chance
    raise ArgumentTypeError(f"expected a number from 0 to 1, not {text!r}")
