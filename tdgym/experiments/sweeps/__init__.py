"""A grid of settings, each run on several seeds."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tdgym.experiments import dispatch, ledger, own
from tdgym.experiments.registered import code_of, spec_of
from tdgym.experiments.sweeps import migration, reading
from tdgym.experiments.sweeps.results import Sweep, points
from tdgym.experiments.sweeps.trial import Trial
from tdgym.fingerprint import digest

__all__ = ["Sweep", "sweep"]


def sweep(
    file: ledger.Where | Mapping[str, Any],
    out: ledger.Where | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    remark: Callable[[str], None] = lambda text: None,
) -> Sweep:
    """Run a sweep, or what is left of it, and write its tables and its picture.

    Args:
        file: A TOML file as in docs/sweeps.md, or a dict of the same. That can also hold
            classes and functions.
        out: The folder. By default `runs/FILE-N`, the first that is free or holds this same sweep.
        workers: The number of processes, by default one for each core. It changes no result.
        scheduler: In place of those, the address of a Dask scheduler.
        progress: Show a progress bar.
        remark: Told why an earlier folder was passed over.
    """
    dispatch.checked_workers(workers, scheduler)
    name = "sweep" if isinstance(file, Mapping) else Path(file).stem
    plan = reading.plan(file if isinstance(file, Mapping) else reading.contents(Path(file)))
    names = plan["grid"].get("env") or [plan["settings"]["env"]]
    with code_of([spec_of(env) for env in names], own.named_in(plan)) as code:
        trials = [Trial.checked(plan, point) for point in points(plan)]
        plan["measure"] = trials[0].measure
        if any(trial.measure != plan["measure"] for trial in trials):
            raise ValueError("these agents are judged in different ways: give them one measure")

        code.digests[ledger.DEFAULTS] = digest(repr([trial.resolved for trial in trials]))
        book = ledger.claim("sweep", plan, code, out, name, remark)
        if book.version == 1:
            trials = migration.as_released(trials, book)
        jobs = [partial(trial.run, seed) for trial in trials for seed in plan["seeds"]]
        reused = dispatch.complete(book, jobs, code, workers, scheduler, progress)
    result = Sweep(book.folder, reused)
    result.write()
    return result
