"""What the tasks whose state is a place and the place before it share."""

from typing import Any

import numpy as np

from tdgym import checks
from tdgym.envs.base import State
from tdgym.envs.task import Task


class Chain(Task):
    """Places count from 0. One of -1, or just past the last, is where an episode has ended."""

    steps_in_python = True

    def blank_state(self) -> State:
        return np.zeros(2, np.int64)

    def state_of(self, values: list[Any]) -> State:
        n = int(self.observation_space.n)  # type: ignore[attr-defined]
        given = values[-1] if len(values) in (1, 2) else values
        inside = checks.whole("the state", given, 0, n - 1)
        return [checks.whole("the place", values[0], -1, n), inside]
