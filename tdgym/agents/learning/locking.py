"""Lets other threads use an agent while it learns."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast


class LearningLock:
    """One thread learns, in bursts of whole steps. Any number of others get their turn between.

    Attributes:
        learner: The thread that is in `learn`, if any.
    """

    def __init__(self) -> None:
        self.learner: int | None = None
        self._changed = threading.Condition()
        self._in_burst, self._pauses = False, 0

    @contextmanager
    def learning(self) -> Iterator[None]:
        with self._changed:
            if (outer := self.learner) not in (None, threading.get_ident()):
                raise RuntimeError("this agent is already learning, in another thread")
            self.learner = threading.get_ident()
        try:
            yield
        finally:
            self.learner = outer

    @contextmanager
    def burst(self) -> Iterator[None]:
        """Around work that leaves the agent in mid-step."""
        try:
            with self._changed:
                self._changed.wait_for(lambda: not self._pauses)
                self._in_burst = True
            yield
        finally:
            with self._changed:
                self._in_burst = False
                self._changed.notify_all()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Wait for the end of another thread's burst, and hold back its next."""
        own = self.learner == threading.get_ident()
        with self._changed:
            self._pauses += 1
        try:
            with self._changed:
                self._changed.wait_for(lambda: own or not self._in_burst)
            yield
        finally:
            with self._changed:
                self._pauses -= 1
                self._changed.notify_all()

    def __reduce__(self) -> Any:
        return LearningLock, ()


def between_bursts[F: Callable[..., Any]](method: F) -> F:
    """For a quick method of an object with a `_lock`, which a half-made step would mislead."""

    @functools.wraps(method)
    def waiting(self: Any, *arguments: Any, **options: Any) -> Any:
        if self._lock.learner is None:
            return method(self, *arguments, **options)
        with self._lock.paused():
            return method(self, *arguments, **options)

    return cast(F, waiting)
