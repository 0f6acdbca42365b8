"""Noticing that someone else has stepped or reset an agent's environment.

A watch takes marks of where the environment stands, by a count that the environment keeps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from gymnasium.vector import SyncVectorEnv

from tdgym.envs.base import RESET_TICKS, TaskEnv
from tdgym.envs.vector import TaskVectorEnv
from tdgym.wrappers import layers


class Watch:
    """For an environment that keeps no count. It notices nothing.

    Attributes:
        counts: Whether it would notice.
    """

    counts = False

    def mark(self) -> Any:
        return 0

    def moved(self, mark: Any) -> bool:
        """A quick `differ` from the present, between two steps."""
        return self.differ(self.mark(), mark)

    def differ(self, mark: Any, other: Any) -> bool:
        return bool(mark != other)

    def follow(self, mark: Any) -> Any:
        """A new mark, or None if there has certainly been a reset since this one."""
        return self.mark()

    def at_start(self) -> bool:
        """Whether an episode may have just begun."""
        return True


class TaskWatch(Watch):
    """For our environments and vectors, which count their steps and resets."""

    counts = True

    def __init__(self, task: Any) -> None:
        self.task = task

    def mark(self) -> Any:
        return self.task.trail.ticks

    def moved(self, mark: int | None) -> bool:
        return bool(self.task.trail.ticks != mark)

    def follow(self, mark: int | None) -> int | None:
        ticks: int = self.task.trail.ticks
        return ticks if mark is None or ticks - mark < RESET_TICKS else None

    def at_start(self) -> bool:
        return self.task.last_action is None


class Stamp(int):
    """A count that has been seen. Any step or reset replaces it, even by one of equal value."""


class LimitWatch(Watch):
    """For other environments, by the count that their time limit keeps."""

    counts = True

    def __init__(self, limit: Any) -> None:
        self.limit = limit

    def mark(self) -> Any:
        count = self.limit._elapsed_steps
        if type(count) is not Stamp:
            count = self.limit._elapsed_steps = Stamp(count or 0)
        return count

    def moved(self, mark: Any) -> bool:
        return self.limit._elapsed_steps is not mark

    def differ(self, mark: Any, other: Any) -> bool:
        return mark is not other

    def follow(self, mark: Any) -> Any:
        new = self.mark()
        return None if mark is not None and new is not mark and new <= mark else new

    def at_start(self) -> bool:
        return not self.limit._elapsed_steps


class SyncWatch(Watch):
    """For a vector of environments in this process."""

    def __init__(self, envs: SyncVectorEnv) -> None:
        self.watches = [over(env) for env in envs.envs]
        self.counts = all(watch.counts for watch in self.watches)

    def mark(self) -> Any:
        return [watch.mark() for watch in self.watches]

    def moved(self, mark: Any) -> bool:
        return any(watch.moved(own) for watch, own in zip(self.watches, mark, strict=True))


def over(env: Any) -> Watch:
    """The watch for an environment or a vector."""
    core = env.unwrapped
    if isinstance(core, TaskEnv | TaskVectorEnv):
        return TaskWatch(core)
    if isinstance(core, SyncVectorEnv):
        return SyncWatch(core)
    limits = layers.time_limits(env)
    return LimitWatch(limits[0]) if limits else Watch()


@contextmanager
def counting(env: Any) -> Iterator[list[str]]:
    """Yields a list of the steps and resets during the block, for an environment with no count."""
    core, calls = env.unwrapped, list[str]()
    own = {name: vars(core)[name] for name in ("step", "reset") if name in vars(core)}
    for name in ("step", "reset"):
        vars(core)[name] = partial(_noted, calls, name, getattr(core, name))
    try:
        yield calls
    finally:
        del core.step, core.reset
        vars(core).update(own)


def _noted(
    calls: list[str], name: str, method: Callable[..., Any], /, *given: Any, **named: Any
) -> Any:
    calls.append(name)
    return method(*given, **named)
