import io

import pytest
from rich.console import Console

from genc.cli.progress import showing_progress
from genc.runtime.experiment.job import Status
from genc.runtime.training.outcome import Move, Progress

MOVE = Move("start.choice", '[2] "[/red]\x1b[2J"', 0.25, 0.75)
STATUSES = [
    Status("tuned", Progress(50, 100, 1.5, 0.4, [MOVE])),
    Status("fixed", Progress(100, 100, 0.5, 0.6, []), score=0.625),
    Status("real"),
]


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_jobs_and_the_weights_that_move(monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    console = Console(file=io.StringIO(), force_terminal=terminal, width=100, highlight=False)
    monkeypatch.setattr("genc.cli.progress.stderr", console)
    with showing_progress() as show:
        show(STATUSES)
        show(STATUSES)
    shown = console.file.getvalue()
    for part in "step 50/100", "dev 40.0", "done, score 62.5", r"[/red]\x1b[2J", "0.75":
        assert part in shown
    assert terminal or shown.count("\n") == 2
