"""`genc run`: train every arm and compare them."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rich.table import Column, Table

from genc.cli.options import add_spec, positive
from genc.cli.progress import moves_table, showing_progress
from genc.cli.terminal import plain, show_diagnostics, stderr, stdout
from genc.runtime.checking import warnings_of
from genc.runtime.experiment import summary
from genc.runtime.experiment.report import Report, Tuning
from genc.runtime.experiment.run import run_experiment
from genc.runtime.specs import load_spec
from genc.runtime.training.outcome import Move

_MOST_MOVES = 6


def add_arguments(parser: ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: runs/<spec>-<time>")
    parser.add_argument("--jobs", type=positive, metavar="N", help="default: one per core")
    parser.add_argument("--resume", action="store_true", help="finish a run that was stopped")
    parser.add_argument("--ray", metavar="ADDRESS", help="train on a running Ray cluster")


def run(arguments: Namespace) -> int:
    compiled = load_spec(arguments.spec, arguments.overrides)
    show_diagnostics(warnings_of(compiled))
    try:
        with showing_progress() as progress:
            report = run_experiment(
                compiled, arguments.out, arguments.jobs, arguments.resume, progress, arguments.ray
            )
    except KeyboardInterrupt:
        stderr.print("Stopped. To go on from here, run the same command with --resume.")
        raise
    _show(report)
    return 0


def _show(report: Report) -> None:
    if report.tuning and (moves := _largest_moves(report.tuning)):
        stderr.print(moves_table(f"{report.tuning.arm} learnt", moves), "", sep="\n")
    stdout.print(_comparison(report), "", sep="\n")
    for finding in summary.findings(report):
        stdout.print(plain(finding, "bold"), soft_wrap=True)
    for caveat in summary.caveats(report):
        stdout.print(plain(caveat, "dim"), soft_wrap=True)
    if report.review:
        stderr.print(plain(f"Next: genc review {shlex.quote(report.folder)}"), soft_wrap=True)
    stderr.print(plain(f"Report: {Path(report.folder, 'report.html')}"), soft_wrap=True)


def _largest_moves(tuning: Tuning) -> list[Move]:
    moved = [option for option in tuning.options if option.moved]
    options = sorted(moved, key=lambda option: -option.moved)[:_MOST_MOVES]
    return [Move(f"line {o.line}", o.text, o.written, o.learnt) for o in options]


def _comparison(report: Report) -> Table:
    header, *rows = summary.table(report)
    names = header.index("arm") + 1
    columns = (
        Column(plain(title), justify="left" if index < names else "right", overflow="fold")
        for index, title in enumerate(header)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    return table
