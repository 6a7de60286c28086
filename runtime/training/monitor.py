"""All that depends on the clock while an arm trains: progress reports and checkpoints."""

from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter

from genc.runtime.training.checkpoints import load_checkpoint, save_checkpoint
from genc.runtime.training.outcome import Measurement, Progress, largest_moves
from genc.runtime.training.sources import Generated
from genc.runtime.tuning.state import State

SECONDS_BETWEEN_REPORTS = 0.25
SECONDS_BETWEEN_CHECKPOINTS = 15.0


class Monitor:
    def __init__(
        self, listener: Callable[[Progress], None] | None, checkpoint: Path | None
    ) -> None:
        self._listener = listener
        self._checkpoint = checkpoint
        self._started = perf_counter()
        self._report_due = 0.0
        self._save_due = SECONDS_BETWEEN_CHECKPOINTS

    @property
    def seconds(self) -> float:
        """Spent on this arm, before an interruption too."""
        return perf_counter() - self._started

    def resume(self) -> State | None:
        if saved := load_checkpoint(self._checkpoint) if self._checkpoint else None:
            self._started = perf_counter() - saved["seconds"]
        return saved

    def save(self, state: Callable[[], State]) -> None:
        if self._checkpoint and self.seconds >= self._save_due:
            save_checkpoint(state() | {"seconds": self.seconds}, self._checkpoint)
            self._save_due = self.seconds + SECONDS_BETWEEN_CHECKPOINTS

    def report(
        self,
        step: int,
        steps: int,
        loss: float | None,
        curve: Sequence[Measurement],
        generated: Generated,
    ) -> None:
        if self._listener and self.seconds >= self._report_due:
            program = generated.program
            moved = largest_moves(program.sites, program.written, generated.weights, count=3)
            dev = next((each.dev for each in reversed(curve) if each.dev is not None), None)
            self._listener(Progress(step, steps, loss, dev, moved))
            self._report_due = self.seconds + SECONDS_BETWEEN_REPORTS
