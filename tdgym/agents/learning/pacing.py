"""Long work in short bursts, so that Ctrl-C and progress bars get their turn."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from tdgym import checks
from tdgym.agents.learning.locking import LearningLock

BURST_SECONDS = 0.05
# A request to terminate, and the closing of the terminal, which Windows has no signal for.
ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class Budget(NamedTuple):
    unit: str
    amount: int
    every: int  # between callbacks


class Work(NamedTuple):
    """What a player does in `learn`.

    Attributes:
        done: How much it has done in its life, in the budget's unit.
        run: Does a burst. It is given how much is left until the next callback and until the end,
            and a list that is empty until Ctrl-C.
        note: Says how it is going.
        ready: Whatever must come before a burst, and can be interrupted.
        begin: Likewise, before the first.
    """

    done: Callable[[], int]
    run: Callable[[int, int, list[Any]], None]
    note: Callable[[], str] = str
    ready: Callable[[], None] = lambda: None
    begin: Callable[[], None] = lambda: None


def budget(given: dict[str, Any], callback: Any, every: int | None = None) -> Budget:
    """Check the arguments of `learn`."""
    chosen = [unit for unit, amount in given.items() if amount is not None]
    if len(chosen) != 1:
        raise ValueError("learn needs either a number of {} or {}=, and not both".format(*given))
    amount = checks.whole(chosen[0], given[chosen[0]], low=0)
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be a function of the agent, not {callback!r}")
    every = -(-amount // 100) if every is None else checks.whole("every", every)
    return Budget(chosen[0], amount, every)


def spend(
    budget: Budget,
    work: Work,
    lock: LearningLock,
    progress: bool,
    callback: Callable[[], Any] | None,
    holds_lock: bool = True,
) -> None:
    """Do some work until the budget is spent, or a callback returns False.

    Other threads get their turn between bursts. If it is not for this to hold the lock, the work
    takes it whenever it changes the player.
    """
    unit, amount, every = budget
    burst = lock.burst if holds_lock else nullcontext
    with lock.learning(), progress_bar(progress, "learning", amount, unit) as report:
        work.begin()
        done = 0
        while done < amount:
            due = min(done - done % every + every, amount) if callback else amount
            before = work.done()
            with burst():
                work.ready()
                with interrupt_held() as interrupted:
                    work.run(due - done, amount - done, interrupted)
            done += work.done() - before
            if progress:
                report(done, work.note())
            if callback and done >= due:
                answer = callback()
                if isinstance(answer, bool | np.bool_) and not answer:
                    break


class Pace:
    """Finds how many steps fill a burst."""

    def __init__(self, first: int = 4) -> None:
        self.steps = first

    def adjust(self, steps: int, seconds: float) -> None:
        """Take account of a burst just run."""
        fitting = int(steps * BURST_SECONDS / max(seconds, 1e-7))
        self.steps = max(1, min(fitting, max(self.steps, 16 * steps)))


@contextmanager
def interrupt_held(firmly: bool = False) -> Iterator[list[Any]]:
    """Put off Ctrl-C until the block ends, so that it never lands in the middle of a step.

    Yields a list that is empty until the key is pressed. Unless `firmly`, a second press is not
    put off. The `ENDINGS` are treated alike, if Python has a handler for them.
    """
    held: list[Any] = []
    handlers: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        handlers = {n: h for n in (signal.SIGINT, *ENDINGS) if callable(h := signal.getsignal(n))}

    def hold(number: int, frame: Any) -> None:
        held.append((number, frame))
        if len(held) > 1 and not firmly:
            handlers[number](number, frame)

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield held
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        handlers[held[0][0]](*held[0])


@contextmanager
def endings_as_interrupts() -> Iterator[None]:
    """Make the `ENDINGS` act as Ctrl-C does. One that is ignored, as under nohup, stays so."""
    before = {n: h for n in ENDINGS if (h := signal.getsignal(n)) is not signal.SIG_IGN}
    for number in before:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def progress_bar(shown: bool, title: str, total: int, unit: str) -> Iterator[Callable[..., None]]:
    """Yields a function that takes how much is done (None if no more), and optionally a note."""
    if not shown:
        yield lambda done, note="": None
        return

    from rich import console, progress

    with progress.Progress(
        title,
        progress.BarColumn(bar_width=20),
        f"{{task.completed:,}}/{total:,} {unit}",
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        "{task.description}",
        console=console.Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, note="": bar.update(task, completed=done, description=note)
