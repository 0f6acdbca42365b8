"""What the games share: action masks, and rules that `step` calls compiled."""

from abc import abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.base import Outcome, Rules, State, TaskEnv


class GameEnv(TaskEnv):
    """An environment whose rules also have `allow(state, legal)`. Its state is an array."""

    always_ends = masks = True

    def __init__(
        self,
        rules: Rules,
        observations: gym.Space[Any],
        n_actions: int,
        strict: bool,
        render_mode: str | None,
    ) -> None:
        super().__init__(observations, gym.spaces.Discrete(n_actions), render_mode)
        self.rules, self.n_actions, self.strict = rules, n_actions, strict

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

    def _take(self, state: State) -> None:
        self._state = np.array(state, np.int64)

    def _begin(self, given: State, rng: np.random.Generator) -> None:
        self._state = self.blank_state() if given is None else given
        if given is None:
            self.rules.start(self._state, rng)

    def _advance(self, move: int, rng: np.random.Generator) -> Outcome:
        illegal = not self._mask()[move]
        if illegal and self.strict:
            legal = np.flatnonzero(self._mask()).tolist()
            raise ValueError(
                f"action {move} is masked, and strict=True: the legal ones are {legal}"
            )
        reward, terminated = self._move(move, rng)
        observation, info = self._look()
        info["illegal_action"] = illegal
        return observation, reward, terminated, False, info

    def _running(self) -> Any:
        if self._state is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._state

    @abstractmethod
    def _mask(self) -> NDArray[np.int8]:
        """The legal actions, not to be changed."""

    @abstractmethod
    def _move(self, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        """`rules.move`, through a kernel."""
