"""All that depends on the clock while an arm trains: progress reports and checkpoints."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from genc.runtime.learning.checkpoints import load_state, save_state
from genc.runtime.learning.loop import Training
from genc.runtime.learning.outcome import Progress, largest_moves

SECONDS_BETWEEN_REPORTS = 0.25
SECONDS_BETWEEN_CHECKPOINTS = 5.0


class Session:
    def __init__(self, report: Callable[[Progress], None] | None, checkpoint: Path | None) -> None:
        self.report = report
        self.checkpoint = checkpoint
        self._started = perf_counter()
        self._report_due = 0.0
        self._save_due = SECONDS_BETWEEN_CHECKPOINTS

    @property
    def seconds(self) -> float:
        """Spent on this arm, before an interruption too."""
        return perf_counter() - self._started

    def resume(self, training: Training) -> None:
        if self.checkpoint and self.checkpoint.exists():
            state = load_state(self.checkpoint)
            training.restore(state["training"])
            self._started = perf_counter() - state["seconds"]

    def train(self, training: Training, until: int) -> None:
        for loss in training.run(until):
            if self.checkpoint and training.is_paused and self.seconds >= self._save_due:
                save_state({"training": training.state(), "seconds": self.seconds}, self.checkpoint)
                self._save_due = self.seconds + SECONDS_BETWEEN_CHECKPOINTS
            if self.report and (training.is_paused or self.seconds >= self._report_due):
                self.report(_progress(training, loss))
                self._report_due = self.seconds + SECONDS_BETWEEN_REPORTS


def _progress(training: Training, loss: float) -> Progress:
    tuner = training.rule.tuner
    moved = largest_moves(tuner.program.sites, tuner.program.written, tuner.weights, count=3)
    dev = next((point.dev for point in reversed(training.curve) if point.dev is not None), None)
    return Progress(training.step, training.schedule.total, loss, dev, moved)
