"""`genc eval`: score a trained model on labelled text."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.predict import add_run
from genc.trained import Trained


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="labelled data, in any format")


def run(arguments: Namespace) -> int:
    scores = Trained(arguments.run, python=arguments.python).evaluate(arguments.file)
    print(json.dumps({name: round(score, 6) for name, score in scores.items()}))
    return 0
