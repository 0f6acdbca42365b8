"""What the tasks whose state is a point in a box share."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from tdgym import checks
from tdgym.envs.base import Rules, State, TaskEnv

FLOAT32 = np.dtype(np.float32)


class ContinuousEnv(TaskEnv):
    """A task whose observation is its state, rounded to float32."""

    def __init__(
        self,
        rules: Rules,
        low: list[float],
        high: list[float],
        n_actions: int,
        render_mode: str | None,
    ) -> None:
        box = Box(np.array(low, FLOAT32), np.array(high, FLOAT32))
        super().__init__(rules, box, n_actions, render_mode)
        self._low, self._high, self._size = low, high, len(low)

    def blank_state(self) -> State:
        return [0.0] * self._size

    def _checked_state(self, values: list[Any]) -> State:
        state = [checks.finite("the state", value) for value in values]
        if len(state) == self._size:
            inside = np.clip(state, self._low, self._high).tolist()
            # An observation at a limit lies just beyond it, by float32's rounding.
            if all(abs(a - b) <= 1e-7 for a, b in zip(state, inside, strict=True)):
                return inside
        raise ValueError(
            f"the state must be a point from {self._low} to {self._high}, not {values}"
        )

    def _observation(self) -> Any:
        observation = np.empty(self._size, FLOAT32)
        self.rules.observe(self._state, observation)
        return observation
