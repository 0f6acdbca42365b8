"""What the games share: action masks, and rules that `step` calls compiled."""

from abc import abstractmethod
from operator import index
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.base import Rules, State, TaskEnv


class GameEnv(TaskEnv):
    """An environment whose rules also have `allow(state, legal)`. Its state is an array."""

    def __init__(
        self,
        rules: Rules,
        observations: gym.Space[Any],
        n_actions: int,
        strict: bool,
        render_mode: str | None,
    ) -> None:
        super().__init__(rules, observations, n_actions, render_mode)
        self.strict = strict

    @property
    def strict(self) -> bool:
        """Whether a masked action raises, where otherwise it is played as a legal one."""
        return self._strict

    @strict.setter
    def strict(self, strict: bool) -> None:
        self._strict = checks.flag("strict", strict)

    @property
    def settings(self) -> dict[str, Any]:
        return {"strict": self.strict}

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal, as sb3-contrib's MaskablePPO asks for it."""
        self._running()
        return self._mask().astype(bool)

    def catch_up(self, state: State, last_action: int | None) -> None:
        super().catch_up(np.array(state, np.int64), last_action)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            move = index(action)
        except TypeError:
            move = -1
        if not 0 <= move < self.n_actions:
            raise self._outside(action)
        rng = self._np_random
        if rng is None or self._state is None:
            raise gym.error.ResetNeeded("call reset() before step()")
        illegal = not self._mask()[move]
        if illegal and self.strict:
            legal = np.flatnonzero(self._mask()).tolist()
            raise ValueError(
                f"action {move} is masked, and strict=True: the legal ones are {legal}"
            )
        reward, terminated = self._move(move, rng)
        self.last_action = move
        self.ticks += 1
        if self.render_mode == "human":
            self.render()
        observation, info = self._look()
        info["illegal_action"] = illegal
        return observation, reward, terminated, False, info

    def _running(self) -> Any:
        if self._state is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._state

    def _observation(self) -> Any:
        return self._look()[0]

    @abstractmethod
    def _mask(self) -> NDArray[np.int8]:
        """The legal actions, not to be changed."""

    @abstractmethod
    def _move(self, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        """`rules.move`, through a kernel."""
