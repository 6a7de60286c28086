"""Running jobs side by side through joblib, and following their progress."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from threading import Event, current_thread, main_thread

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky import get_reusable_executor
from joblib.parallel import LokyBackend, get_active_backend

from genc.dsl.diagnostics import error
from genc.runtime.experiment.job import Job, Status, read_status, run_job
from genc.runtime.extras import require
from genc.runtime.processes import exit_with_parent

Watcher = Callable[[Sequence[Status]], None]
"""Is given the status of every job, several times a second, from a thread of its own."""

_POLL_SECONDS = 0.2


def run_jobs(jobs: Sequence[Job], workers: int | None) -> None:
    """Uses the backend that `joblib.parallel_config` has set, by default local processes."""
    calls = [delayed(run_job)(job) for job in jobs]
    cores = effective_n_jobs(-1)
    count = max(1, min(len(jobs), workers or cores))
    if count == 1 or not isinstance(get_active_backend()[0], LokyBackend):
        Parallel(min(count, cores), batch_size=1)(calls)
        return
    serving = {"initializer": exit_with_parent, "initargs": (os.getpid(),)}
    parallel = Parallel(count, batch_size=1, return_as="generator_unordered", **serving)
    try:
        with _deaf_to_interrupts():
            started = parallel(calls)
        list(started)
    except BrokenProcessPool:
        message = "a worker process died, perhaps for lack of memory"
        fix = "run again with --resume and fewer --jobs"
        raise error("worker-died", message, fix=fix) from None
    # joblib would keep its workers, with their memory and their copies of the user's modules.
    get_reusable_executor(reuse=True).shutdown(kill_workers=True)


@contextmanager
def on_ray(address: str) -> Iterator[None]:
    """Sends jobs to a running Ray cluster, whose machines see the same files as this one."""
    ray = require("ray", "ray")
    require("ray.util.joblib", "ray").register_ray()
    try:
        connection = ray.init(address)
    except (ConnectionError, ValueError) as problem:
        message = f"cannot reach a Ray cluster at `{address}`: {problem}"
        raise error("no-cluster", message, fix="start one with `ray start --head`") from None
    with connection, parallel_config("ray", ray_remote_args={"num_cpus": 1}):
        yield


@contextmanager
def watching(jobs: Sequence[Job], watcher: Watcher | None) -> Iterator[None]:
    ended = Event()
    with ThreadPoolExecutor(1) as thread:
        watch = thread.submit(_watch, jobs, watcher, ended)
        try:
            yield
        finally:
            ended.set()
        watch.result()


def _watch(jobs: Sequence[Job], watcher: Watcher | None, ended: Event) -> None:
    statuses = [Status(job.label) for job in jobs]
    last = False
    while watcher and not last:
        last = ended.wait(_POLL_SECONDS)
        pairs = zip(jobs, statuses, strict=True)
        statuses = [read_status(job) if known.score is None else known for job, known in pairs]
        watcher(statuses)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes started in here ignore Ctrl-C from birth, and leave it for us to handle."""
    with ExitStack() as restore:
        if current_thread() is main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        yield
