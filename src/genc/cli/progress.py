"""A run's progress: redrawn in place on a terminal, and as plain lines anywhere else."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from attrs import Factory, define
from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table

from genc.cli.terminal import plain, stderr
from genc.runtime.experiment.job import Status
from genc.runtime.experiment.workers import Watcher
from genc.runtime.training.outcome import Move, Progress

_MOST_JOBS = 8
_LINES_PER_JOB = 4


@contextmanager
def showing_progress() -> Iterator[Watcher]:
    if not stderr.is_terminal or stderr.is_dumb_terminal:
        yield _Log()
        return
    starting = plain("Reading the data...", "dim")
    with Live(starting, console=stderr, auto_refresh=False, transient=True) as live:
        live.refresh()
        yield lambda statuses: live.update(_screen(statuses), refresh=True)


def moves_table(title: str, moves: Sequence[Move]) -> Table:
    option = Column(plain(title), no_wrap=True, ratio=1)
    table = Table(option, "written", "now", "", box=None, pad_edge=False, width=_width())
    for move in moves:
        colour = "green" if move.now > move.written else "red"
        bar = ProgressBar(1, move.now, 16, complete_style=colour, finished_style=colour)
        name = plain(f"{move.site}  ", "dim") + plain(" ".join(move.option.split()))
        table.add_row(name, f"{move.written:7.2f}", f"{move.now:.2f}", bar)
    return table


def _width() -> int:
    return min(stderr.width, 100)


def _screen(statuses: Sequence[Status]) -> Group:
    started = [status for status in statuses if status.progress]
    running = [status for status in started if status.score is None]
    done = sum(status.score is not None for status in statuses)
    shown = statuses if len(statuses) <= _MOST_JOBS else running[:_MOST_JOBS]
    jobs = Table.grid(Column(), Column(width=24), Column(no_wrap=True), padding=(0, 2))
    for status in shown:
        jobs.add_row(plain(status.label, "bold"), _bar(status), _state(status))
    count = plain(f"{done} of {len(statuses)} trained", "dim")
    for status in running + started[::-1]:
        if status.progress and (moved := status.progress.moved):
            return Group(count, jobs, "", moves_table(f"{status.label} learns", moved))
    return Group(count, jobs)


def _bar(status: Status) -> ProgressBar:
    share = status.progress.step / status.progress.steps if status.progress else 0
    return ProgressBar(total=1, completed=share if status.score is None else 1)


def _state(status: Status) -> str:
    if status.score is not None:
        return f"done, score {100 * status.score:.1f}"
    return _figures(status.progress) if status.progress else "waiting"


def _figures(progress: Progress) -> str:
    if progress.loss is None:
        return progress.doing
    dev = "" if progress.dev is None else f"  dev {100 * progress.dev:.1f}"
    return f"step {progress.step}/{progress.steps}  loss {progress.loss:.3f}{dev}"


@define
class _Log:
    """A line for each quarter of each job."""

    stages: dict[int, int] = Factory(dict)

    def __call__(self, statuses: Sequence[Status]) -> None:
        for index, status in enumerate(statuses):
            if (stage := _stage(status)) > self.stages.get(index, 0):
                self.stages[index] = stage
                moves = status.progress.moved[:1] if status.progress else ()
                line = "  ".join([f"{status.label}: {_state(status)}", *map(_in_words, moves)])
                stderr.print(plain(line), soft_wrap=True)


def _stage(status: Status) -> int:
    if status.score is not None:
        return _LINES_PER_JOB
    if progress := status.progress:
        return min(_LINES_PER_JOB * progress.step // progress.steps, _LINES_PER_JOB - 1)
    return 0


def _in_words(move: Move) -> str:
    option = " ".join(move.option.split())
    return f"{move.site} `{option:.40}` {move.written:.2f} -> {move.now:.2f}"
