"""Running jobs side by side through joblib, and following their progress."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Event, current_thread, main_thread
from typing import Any

from attrs import frozen
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.externals.loky import get_reusable_executor
from joblib.parallel import LokyBackend, get_active_backend

from genc.dsl.diagnostics import error
from genc.runtime.devices import best_device
from genc.runtime.experiment.job import Job, Status, read_status, run_job
from genc.runtime.extras import require
from genc.runtime.processes import exit_with_parent

Watcher = Callable[[Sequence[Status]], None]
"""Is given the status of every job, several times a second, from a thread of its own."""

_POLL_SECONDS = 0.2


@frozen
class Workers:
    count: int | None
    ray: str | None
    """The address of a running cluster, whose machines see the same files as this one."""
    want_gpu: bool

    def run(self, jobs: Sequence[Job]) -> None:
        """Without Ray, on the backend that `joblib.parallel_config` has set, or local processes."""
        calls = [delayed(run_job)(job) for job in jobs]
        with self._cluster(self.ray) if self.ray else nullcontext():
            cores = effective_n_jobs(-1)
            if not isinstance(get_active_backend()[0], LokyBackend):
                # Told to use one worker, joblib would use no backend at all.
                Parallel(max(2, min(len(jobs), self.count or cores)), batch_size=1)(calls)
            elif (count := min(len(jobs), self.count or self._usual_count(cores))) > 1:
                _run_in_processes(calls, count)
            else:
                Parallel(1)(calls)

    def _usual_count(self, cores: int) -> int:
        """Opening a GPU takes longer than an arm trains on it, so one process serves them all."""
        return 1 if self.want_gpu and best_device() != "cpu" else cores

    @contextmanager
    def _cluster(self, address: str) -> Iterator[None]:
        ray = require("ray", "ray")
        require("ray.util.joblib", "ray").register_ray()
        try:
            connection = ray.init(address)
        except (ConnectionError, ValueError) as problem:
            message = f"cannot reach a Ray cluster at `{address}`: {problem}"
            raise error("no-cluster", message, fix="start one with `ray start --head`") from None
        gpus = ray.cluster_resources().get("GPU", 0) if self.want_gpu else 0
        # Ray hides its GPUs from a worker that reserves none. All workers must fit at once.
        reserved = {
            "num_cpus": 1,
            "num_gpus": min(1, gpus / max(2, ray.cluster_resources()["CPU"])),
        }
        with connection, parallel_config("ray", ray_remote_args=reserved):
            yield


def _run_in_processes(calls: Sequence[Any], count: int) -> None:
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
        statuses = [(known.score is None and read_status(job)) or known for job, known in pairs]
        watcher(statuses)


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Processes started in here ignore Ctrl-C from birth, and leave it for us to handle."""
    with ExitStack() as restore:
        if current_thread() is main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        yield
