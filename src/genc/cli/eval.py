"""`genc eval`: score a trained model on labelled text."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from genc.cli.predict import add_run
from genc.cli.terminal import plain, stderr
from genc.runtime.tasks import get_task
from genc.trained import Trained


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="labelled data, in any format")


def run(arguments: Namespace) -> int:
    trained = Trained(arguments.run, python=arguments.python)
    gold, predicted = trained.gold_and_predicted(arguments.file)
    stderr.print(f"Scored on {len(gold):,} examples.")
    for caveat in trained.caveats(gold, predicted):
        stderr.print(plain(f"warning: {caveat}", "yellow"), soft_wrap=True)
    scores = get_task(trained.task).scores(predicted, gold)
    print(json.dumps({name: round(score, 6) for name, score in scores.items()}))
    return 0
