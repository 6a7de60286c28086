"""The unit of work: one repeat of one arm. It leaves all that it makes in its own folder."""

from contextlib import suppress
from pathlib import Path

from attrs import define, evolve, frozen
from msgspec import DecodeError, Struct, json

from genc.compiler.pipeline import Compiled
from genc.compiler.tuned import write_tuned
from genc.dsl.diagnostics import GencError, Note, error
from genc.runtime.data.splits import task_of
from genc.runtime.experiment.points import prepare
from genc.runtime.experiment.result import Result, describe
from genc.runtime.files import write_bytes
from genc.runtime.tasks.exposure import EXPOSURE
from genc.runtime.training.outcome import Progress

_UNFINISHED = ("checkpoint", "harvest")
"""The files from which a job goes on."""


@frozen(kw_only=True)
class Job:
    """It pickles, so that another process or machine can take it up."""

    label: str
    compiled: Compiled
    arm: str
    repeat: int
    fingerprint: str
    run_folder: Path
    folder: Path
    reviews: bool = False
    """Whether it also reviews the spec, which one job of each point does."""

    @property
    def has_saved_work(self) -> bool:
        return bool(self.result()) or any((self.folder / name).exists() for name in _UNFINISHED)

    def result(self) -> Result | None:
        """None until the job has ended, and if its file is damaged: it then trains again."""
        with suppress(OSError, DecodeError):
            return json.decode((self.folder / "result.json").read_bytes(), type=Result)
        return None


class Status(Struct, frozen=True):
    """How far a job is. It has no `progress` before it starts, and a `score` when it ends."""

    label: str
    progress: Progress | None = None
    score: float | None = None


def read_status(job: Job) -> Status | None:
    """None before the job starts, and while it writes the file."""
    with suppress(OSError, DecodeError):
        return json.decode((job.folder / "status.json").read_bytes(), type=Status)
    return None


def run_job(job: Job) -> None:
    """Trains on one thread, so that results do not depend on how many jobs share a machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        _train(job)
    except GencError as problem:
        note = Note(f"while training {job.label}")
        raise GencError(*(evolve(d, notes=(*d.notes, note)) for d in problem.diagnostics)) from None
    finally:
        torch.set_num_threads(threads)


def _train(job: Job) -> None:
    from genc.runtime.models.storage import save_model
    from genc.runtime.review.reviewing import is_quick, review_spec
    from genc.runtime.training.arm import train_arm
    from genc.runtime.training.harvest import Harvest, harvest_if_helpful

    compiled, repeat = job.compiled, prepare(job.compiled, job.repeat)
    if repeat.fingerprint != job.fingerprint:
        message = "the data, or a file that the spec uses, is not what it was when the run began"
        fix = "restore it and add --resume; a helper that makes real data must use `random`"
        raise error("run-changed", message, fix=fix)
    job.folder.mkdir(parents=True, exist_ok=True)
    post, checkpoint = _Poster(job), job.folder / "checkpoint"
    grown = Harvest(compiled, "")
    if task_of(compiled).unlabelled and compiled.plan.method_of(job.arm) == "auto":
        grown = harvest_if_helpful(
            compiled, repeat.splits, job.repeat, post.say, job.folder / "harvest"
        )
    compiled = grown.compiled
    outcome = train_arm(compiled, repeat.splits, job.arm, job.repeat, post, checkpoint)
    outcome = evolve(outcome, seconds=outcome.seconds + grown.seconds)
    result = describe(job.arm, outcome, repeat.splits)
    result.notes += filter(None, [grown.note])
    if job.repeat == 0:
        save_model(outcome.model, job.folder / "model")
        write_bytes(
            job.folder / "model" / EXPOSURE, json.encode(outcome.tally.exposure, order="sorted")
        )
        program, weights = outcome.program, outcome.weights
        result.tuned = write_tuned(compiled, program, weights, job.run_folder, outcome.settings)
    if job.reviews and is_quick(outcome.plan, repeat.splits):
        with suppress(GencError):  # A rare fault of the grammar must not cost a finished model.
            # Without the harvest, whose model has seen the examples that a review holds out.
            result.review = review_spec(job.compiled, repeat.splits)
    post(post.latest, score=(outcome.test or outcome.dev).score)
    write_bytes(job.folder / "result.json", json.encode(result, enc_hook=str))
    for name in _UNFINISHED:
        (job.folder / name).unlink(missing_ok=True)


@define
class _Poster:
    """Passes progress on through a file, which works from any process that shares the folder."""

    job: Job
    latest: Progress | None = None

    def __call__(self, progress: Progress | None, score: float | None = None) -> None:
        self.latest = progress
        # In place, since Windows cannot replace a file that is being read. No run stops for it.
        with suppress(OSError):
            status = json.encode(Status(self.job.label, progress, score))
            (self.job.folder / "status.json").write_bytes(status)

    def say(self, doing: str) -> None:
        self(Progress(0, 1, None, None, (), doing))
