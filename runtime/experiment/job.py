"""The unit of work: one repeat of one arm. It leaves all that it makes in its own folder."""

from contextlib import chdir
from pathlib import Path
from time import monotonic

from attrs import define, evolve, frozen
from msgspec import Struct, json

from genc.dsl.diagnostics import GencError, Note, error
from genc.dsl.source import Source
from genc.runtime.data.splits import task_of
from genc.runtime.experiment.folder import write_bytes
from genc.runtime.experiment.points import prepare
from genc.runtime.experiment.result import Result, describe
from genc.runtime.learning.outcome import Progress
from genc.runtime.tasks import get_task

_SECONDS_BETWEEN_POSTS = 0.2


@frozen(kw_only=True)
class Job:
    """Plain data, so that another process or machine can take it up."""

    label: str
    source: Source
    overrides: tuple[str, ...]
    arm: str
    repeat: int
    fingerprint: str
    directory: Path
    """The working directory, from which the spec's name leads to its files."""
    run_folder: Path
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / "result.json").exists()

    @property
    def has_saved_work(self) -> bool:
        return self.finished or (self.folder / "checkpoint").exists()

    def result(self) -> Result:
        return json.decode((self.folder / "result.json").read_bytes(), type=Result)


class Status(Struct, frozen=True):
    """How far a job is. It has no `progress` before it starts, and a `score` when it ends."""

    label: str
    progress: Progress | None = None
    score: float | None = None


def read_status(job: Job) -> Status:
    try:
        return json.decode((job.folder / "status.json").read_bytes(), type=Status)
    except OSError:
        return Status(job.label)


def run_job(job: Job) -> None:
    """Trains on one thread, so that results do not depend on how many jobs share a machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with chdir(job.directory):
            _train(job)
    except GencError as problem:
        note = Note(f"while training {job.label}")
        raise GencError(*(evolve(d, notes=(*d.notes, note)) for d in problem.diagnostics)) from None
    finally:
        torch.set_num_threads(threads)


def _train(job: Job) -> None:
    from genc.compiler.tuned import write_tuned
    from genc.runtime.learning.arm import train_arm
    from genc.runtime.models import save_model

    repeat = prepare(job.source, job.overrides, job.repeat)
    compiled, splits = repeat.compiled, repeat.splits
    if repeat.fingerprint != job.fingerprint:
        message = "the data, or a file that the spec uses, is not what it was when the run began"
        fix = "restore it and add --resume; a helper that makes real data must use `random`"
        raise error("run-changed", message, fix=fix)
    job.folder.mkdir(parents=True, exist_ok=True)
    post = _Poster(job)
    outcome = train_arm(compiled, splits, job.arm, job.repeat, post, job.folder / "checkpoint")
    result = describe(job.arm, outcome, splits, get_task(task_of(compiled)))
    if job.repeat == 0:
        save_model(outcome.model, job.folder / "model")
        result.tuned = write_tuned(compiled, outcome.program, outcome.weights, job.run_folder)
    post.write(score=outcome.test.score if outcome.test else outcome.dev)
    write_bytes(job.folder / "result.json", json.encode(result, enc_hook=str))


@define
class _Poster:
    """Passes progress on through a file, which works from any process that shares the folder."""

    job: Job
    latest: Progress | None = None
    due: float = 0.0

    def __call__(self, progress: Progress) -> None:
        self.latest = progress
        if monotonic() >= self.due:
            self.write()

    def write(self, score: float | None = None) -> None:
        status = Status(self.job.label, self.latest, score)
        write_bytes(self.job.folder / "status.json", json.encode(status))
        self.due = monotonic() + _SECONDS_BETWEEN_POSTS
