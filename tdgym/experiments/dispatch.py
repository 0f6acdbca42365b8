"""Runs jobs on the local cores or on a Dask cluster, and outlives the death of a worker."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import joblib

from tdgym import checks
from tdgym.agents.evaluation.episodes import MAX_WORKERS
from tdgym.agents.learning import pacing
from tdgym.errors import needing
from tdgym.experiments.ledger import Ledger
from tdgym.experiments.registered import Code

type Job = Callable[[], Any]

ATTEMPTS = 3  # in a row, with no job finished
BACKLOG = 1000  # jobs on a cluster at once
PATIENCE = 60.0  # seconds, for a cluster that has no workers


def complete(
    ledger: Ledger,
    jobs: Sequence[Job],
    code: Code,
    workers: int | None,
    scheduler: str | None,
    progress: bool,
) -> int:
    """Run the jobs that a ledger lacks, and record each as it ends. Returns how many it had."""
    done = ledger.finished().keys() & range(len(jobs))
    waiting = {n: partial(_vouched, code, job) for n, job in enumerate(jobs) if n not in done}
    try:
        with pacing.progress_bar(progress, "running", len(jobs), "runs") as report:
            report(len(done))
            for n, (number, result) in enumerate(results(waiting, workers, scheduler, code), 1):
                with pacing.interrupt_held():
                    ledger.record(number, result)
                report(len(done) + n)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"{ledger.folder} has the finished runs. Run the same again to go on.")
        raise
    return len(done)


def results[K](
    jobs: Mapping[K, Job],
    workers: int | None = None,
    scheduler: str | None = None,
    code: Code | None = None,
) -> Iterator[tuple[K, Any]]:
    """Each job's key and result, as it ends. Processes are reused only for the same `code`."""
    if scheduler is not None:
        with _by_value(code.modules if code else ()) as pack:
            yield from _on_cluster(jobs, scheduler, pack)
        return
    waiting, failures = dict(jobs), 0
    options: dict[str, Any] = {"return_as": "generator_unordered", "batch_size": 1}
    options |= {"initializer": _serve, "initargs": (os.getpid(), code and code.key)}
    while waiting:
        pool = joblib.Parallel(min(checked_workers(workers), len(waiting)), **options)
        try:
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


def _on_cluster[K](
    jobs: Mapping[K, Job], scheduler: str, pack: Callable[[Job], bytes]
) -> Iterator[tuple[K, Any]]:
    with needing("dask"):
        from distributed import Client, KilledWorker

    def attempt(keys: Iterable[K], at_once: int, killed: list[K]) -> Iterator[tuple[K, Any]]:
        waiting, running = iter(keys), dict[Any, K]()
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while True:
            for key in islice(waiting, at_once - len(running)):
                running[future := client.submit(_unpacked, pack(jobs[key]), pure=False)] = key
                future.add_done_callback(ended.put)
            if not running:
                return
            key = running.pop(future := _next_ended(client, ended))
            try:
                yield key, future.result()
            except KilledWorker:
                killed.append(key)

    # Dask blames every job that a dying worker held, so those are tried again one at a time.
    suspects, killers = list[K](), list[K]()
    with Client(scheduler, timeout=10, set_as_default=False) as client:
        yield from attempt(jobs, BACKLOG, suspects)
        yield from attempt(suspects, 1, killers)
    if killers:
        raise ChildProcessError(
            f"{len(killers):,} of the runs kept killing their workers, perhaps for want of memory. "
            "The others are saved"
        )


@contextmanager
def _by_value(names: Iterable[str]) -> Iterator[Callable[[Job], bytes]]:
    """Yields what packs a job with the code of these modules, which a cluster may not have."""
    with needing("dask"):
        import cloudpickle

    wanted = set(names) - cloudpickle.list_registry_pickle_by_value() - {"__main__"}
    with ExitStack() as stack:
        for module in (sys.modules[name] for name in wanted if name in sys.modules):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield cloudpickle.dumps


def _unpacked(job: bytes) -> Any:
    return pickle.loads(job)()


def _next_ended(client: Any, ended: queue.SimpleQueue[Any]) -> Any:
    staffed = time.monotonic()
    while time.monotonic() - staffed < PATIENCE:
        with suppress(queue.Empty):
            return ended.get(timeout=1)
        staffed = time.monotonic() if client.nthreads() else staffed
    raise ChildProcessError(
        f"the cluster has had no workers for {PATIENCE:g} seconds: start some, and run this again"
    )


def _vouched(code: Code, job: Job) -> Any:
    code.check()
    return job()


def _keyed[K](key: K, job: Job) -> tuple[K, Any]:
    return key, job()


def _serve(parent: int, code: str | None) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # on Windows, a launcher may stand between
        threading.Thread(target=watch, daemon=True).start()
