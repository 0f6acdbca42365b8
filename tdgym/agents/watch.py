"""Noticing that someone else has stepped or reset an agent's environment.

A watch takes marks of where the environment stands, and compares them.
"""

from typing import Any

import numpy as np

from tdgym.agents import layers
from tdgym.envs.base import RESET_TICKS, TaskEnv

LARGEST_COPIED = 4096
_PLAIN = int, float, str, bytes, tuple, list, np.ndarray, np.generic, type(None)


class Watch:
    """Never notices anything, as suits an environment that only `learn` can reach."""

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
    """For our environments, which count their steps and resets."""

    def __init__(self, task: TaskEnv) -> None:
        self.task = task

    def mark(self) -> Any:
        return self.task.ticks

    def moved(self, mark: int | None) -> bool:
        return self.task.ticks != mark

    def follow(self, mark: int | None) -> int | None:
        ticks = self.task.ticks
        return ticks if mark is None or ticks - mark < RESET_TICKS else None

    def at_start(self) -> bool:
        return self.task.last_action is None


class ForeignWatch(Watch):
    """For other environments, by their time limit's count and their plain attributes."""

    def __init__(self, env: layers.Env) -> None:
        self.core = env.unwrapped
        self.limit = next(iter(layers.time_limits(env)), None)

    def mark(self) -> Any:
        attributes = vars(self.core).copy()
        for name, value in attributes.items():  # copy what may be changed in place
            if type(value) is np.ndarray and value.size <= LARGEST_COPIED:
                attributes[name] = value.tobytes()
            elif type(value) is list and len(value) <= LARGEST_COPIED:
                attributes[name] = value.copy()
        return self.limit and self.limit._elapsed_steps, attributes

    def moved(self, mark: Any) -> bool:
        # Between two steps, rendering may change attributes, so a count is trusted over them.
        if mark is not None and self.limit:
            return bool(self.limit._elapsed_steps != mark[0])
        return super().moved(mark)

    def differ(self, mark: Any, other: Any) -> bool:
        if other is None or mark[0] != other[0]:
            return True
        return any(_changed(value, other[1].get(name)) for name, value in mark[1].items())

    def follow(self, mark: Any) -> Any:
        new = self.mark()
        return None if mark and mark[0] and new[0] < mark[0] else new

    def at_start(self) -> bool:
        return not (self.limit and self.limit._elapsed_steps)


def _changed(value: Any, was: Any) -> bool:
    if value is was or not (isinstance(value, _PLAIN) and isinstance(was, _PLAIN)):
        return False
    if type(value) is list and type(was) is list:
        return len(value) != len(was) or any(map(_changed, value, was, strict=True))
    return value != was if type(value) is type(was) is bytes else repr(value) != repr(was)


def over(env: layers.Env) -> Watch:
    core = env.unwrapped
    return (
        TaskWatch(core) if isinstance(core, TaskEnv) and layers.task_id(env) else ForeignWatch(env)
    )
