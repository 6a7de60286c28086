"""An experiment from start to end: check, claim a folder, train, report."""

import shutil
from collections.abc import Sequence
from hashlib import sha256
from os import PathLike
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from genc.compiler.pipeline import Compiled
from genc.dsl.diagnostics import GencError
from genc.runtime.devices import gains_from_gpu
from genc.runtime.experiment.folder import (
    TRAINING,
    UNFINISHED,
    Identity,
    claim,
    default_folder,
    discard,
    is_finished,
)
from genc.runtime.experiment.job import Job
from genc.runtime.experiment.points import Point, plan_points
from genc.runtime.experiment.report import REPORT, Report
from genc.runtime.experiment.result import combine
from genc.runtime.experiment.summary import label
from genc.runtime.experiment.workers import Watcher, Workers, watching
from genc.runtime.files import write_bytes


def run_experiment(
    compiled: Compiled,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    resume: bool = False,
    progress: Watcher | None = None,
    ray: str | None = None,
) -> Report:
    """Trains every arm, repeat and sweep point, `jobs` at a time, and writes the run folder."""
    points = plan_points(compiled)
    identity = _identity(compiled, points)
    folder = default_folder(compiled.source.name, identity, resume) if out is None else Path(out)
    with claim(folder, identity, resume):
        if not is_finished(folder):
            work = [_jobs(point, folder.absolute()) for point in points]
            workers = Workers(jobs, ray, any(gains_from_gpu(point.model) for point in points))
            _train([job for each in work for job in each], folder, workers, progress)
            reports = [_finish(point, each) for point, each in zip(points, work, strict=True)]
            if points[0].settings:
                _finish_sweep(compiled, points, reports, folder)
    return Report.load(folder)


def _identity(compiled: Compiled, points: Sequence[Point]) -> Identity:
    spec = sha256(compiled.source.text.encode())
    data = sha256(json.encode([point.fingerprints for point in points]))
    return Identity(spec.hexdigest(), list(compiled.overrides), data.hexdigest(), TRAINING)


def _jobs(point: Point, root: Path) -> list[Job]:
    """The last arm goes first: it is usually the slowest, and the one to watch."""
    train = point.compiled.plan.train
    return [
        Job(
            label=f"{label(point.settings)} {arm} {f'#{repeat + 1}' * (train.repeats > 1)}".strip(),
            compiled=point.compiled,
            arm=arm,
            repeat=repeat,
            fingerprint=fingerprint,
            run_folder=root / point.name,
            folder=root / UNFINISHED / point.name / f"{arm}-{repeat}",
            reviews=(arm, repeat) == (train.compare[0], 0),
        )
        for repeat, fingerprint in enumerate(point.fingerprints)
        for arm in reversed(train.compare)
    ]


def _train(jobs: list[Job], folder: Path, workers: Workers, progress: Watcher | None) -> None:
    try:
        with watching(jobs, progress):
            workers.run([job for job in jobs if not job.result()])
    except GencError:
        if not any(job.has_saved_work for job in jobs):
            discard(folder)
        raise


def _finish(point: Point, jobs: Sequence[Job]) -> Report:
    """Copies from the jobs' folders and moves nothing, so that it can be interrupted."""
    arms = {arm: [j for j in jobs if j.arm == arm] for arm in point.compiled.plan.train.compare}
    results = {arm: [*filter(None, map(Job.result, repeats))] for arm, repeats in arms.items()}
    report = combine(point, results)
    assert report.chosen
    chosen, tuned = arms[report.chosen][0], report.tuning.arm if report.tuning else report.chosen
    shutil.copytree(chosen.folder / "model", chosen.run_folder / "model", dirs_exist_ok=True)
    write_bytes(chosen.run_folder / "tuned.gen", results[tuned][0].tuned.encode())
    _publish(report, chosen.run_folder)
    return report


def _finish_sweep(
    compiled: Compiled, points: Sequence[Point], reports: Sequence[Report], folder: Path
) -> None:
    from genc.runtime.experiment.plots import sweep_plot

    briefs = [
        replace(report, folder=point.name, tuning=None, mistakes=[], dev_mistakes=[], review=None)
        for point, report in zip(points, reports, strict=True)
    ]
    sweep = Report(
        format=briefs[0].format,
        metric=briefs[0].metric,
        scored_on="dev" if any(brief.scored_on == "dev" for brief in briefs) else "test",
        spec=compiled.source.name,
        overrides=list(compiled.overrides),
        arms={},
        points=briefs,
    )
    write_bytes(folder / "sweep.svg", sweep_plot(sweep).encode())
    _publish(sweep, folder)


def _publish(report: Report, folder: Path) -> None:
    """`report.json` comes last, as it marks the folder as finished."""
    from genc.runtime.experiment.page import page  # Mistakes need not wait for matplotlib.

    write_bytes(folder / "report.html", page(report).encode())
    write_bytes(folder / REPORT, json.format(json.encode(report)) + b"\n")
