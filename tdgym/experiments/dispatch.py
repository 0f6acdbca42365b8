"""Runs jobs on the local cores or on a Dask cluster, and outlives the death of a worker."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

import joblib

from tdgym import checks
from tdgym.agents import pacing
from tdgym.agents.evaluation import MAX_WORKERS
from tdgym.errors import needing
from tdgym.experiments.ledger import Ledger

type Job = Callable[[], Any]

ATTEMPTS = 3  # in a row, with no job finished


def complete(
    ledger: Ledger, jobs: Sequence[Job], workers: int | None, scheduler: str | None, progress: bool
) -> None:
    """Run the jobs that a ledger lacks, and record each as it ends."""
    done = ledger.finished().keys()
    waiting = {number: job for number, job in enumerate(jobs) if number not in done}
    try:
        with pacing.progress_bar(progress, "running", len(jobs), "runs") as report:
            report(len(done))
            for n, (number, result) in enumerate(results(waiting, workers, scheduler), 1):
                with pacing.interrupt_held():
                    ledger.record(number, result)
                report(len(done) + n)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"{ledger.folder} has the finished runs. Run the same again to go on.")
        raise


def results[K](
    jobs: Mapping[K, Job], workers: int | None = None, scheduler: str | None = None
) -> Iterator[tuple[K, Any]]:
    """Each job's key and result, as it ends."""
    waiting, failures = dict(jobs), 0
    while waiting:
        try:
            with _pool(workers, scheduler, len(waiting)) as pool:
                for key, result in pool(joblib.delayed(_keyed)(*job) for job in [*waiting.items()]):
                    del waiting[key]
                    failures = 0
                    yield key, result
        except BrokenExecutor as error:
            if (failures := failures + 1) == ATTEMPTS:
                raise ChildProcessError(
                    f"a worker died {ATTEMPTS} times in a row, perhaps for want of memory: "
                    "try fewer workers"
                ) from error


def checked_workers(workers: int | None, scheduler: str | None = None) -> int:
    """How many local processes to use."""
    if workers is not None and scheduler is not None:
        raise ValueError("a cluster has its own workers: give either a scheduler or workers")
    return checks.whole(
        "workers", joblib.cpu_count() if workers is None else workers, 1, MAX_WORKERS
    )


@contextmanager
def _pool(workers: int | None, scheduler: str | None, jobs: int) -> Iterator[Any]:
    each_at_once = {"return_as": "generator_unordered", "batch_size": 1}
    if scheduler is None:
        start = {"initializer": _serve, "initargs": (os.getpid(),)}
        yield joblib.Parallel(min(checked_workers(workers), jobs), **each_at_once, **start)
        return
    with needing("dask"):
        from distributed import Client
    with Client(scheduler, timeout=10), joblib.parallel_config("dask"):
        yield joblib.Parallel(-1, **each_at_once)


def _keyed[K](key: K, job: Job) -> tuple[K, Any]:
    return key, job()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # on Windows, a launcher may stand between
        threading.Thread(target=watch, daemon=True).start()
