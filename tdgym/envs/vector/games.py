"""What masks and the games add to a vector environment."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import SyncVectorEnv
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.game import GameEnv
from tdgym.envs.tetris.environment import Referee, TetrisEnv
from tdgym.envs.tetris.rules import PIECE
from tdgym.envs.vector.lockstep import Lockstep
from tdgym.envs.vector.tasks import Infos, TaskVectorEnv


class MaskedVectorEnv(TaskVectorEnv):
    """Its infos have each environment's `action_mask`."""

    _masks: NDArray[np.bool_]

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal, with a row for each environment."""
        self._check_started()
        return self._masks.copy()

    def _look(self) -> tuple[Any, Infos]:
        observations, infos = self._boards()
        self._masks = np.empty((self.num_envs, self._n_actions), bool)
        self._allow(self._masks)
        infos["action_mask"] = self._masks.astype(np.int8)
        return observations, infos | {f"_{key}": np.ones(self.num_envs, bool) for key in infos}

    def catch_up(self) -> None:
        super().catch_up()
        self._allow(self._masks)

    def _boards(self) -> tuple[Any, Infos]:
        return super()._look()

    def _follow_members(self) -> None:
        super()._follow_members()
        if self._started:
            self._look()

    @cached_property
    def _allow(self) -> Callable[..., None]:
        return self._bind(Lockstep.allow, self._masks)


class GameVectorEnv(MaskedVectorEnv):
    """After a step, its infos also have each game's `illegal_action`."""

    _task: GameEnv

    def _judge(self, actions: NDArray[np.int64]) -> Infos:
        moving = ~self._over
        illegal = moving & (self._masks[np.arange(self.num_envs), actions] == 0)
        if (refused := illegal & self._strict).any():
            i = refused.argmax()
            raise ValueError(
                f"environment {i}'s action, {actions[i]}, is masked, and strict=True: the legal "
                f"ones are {np.flatnonzero(self._masks[i]).tolist()}"
            )
        return {"illegal_action": illegal, "_illegal_action": moving}

    def _follow_members(self) -> None:
        super()._follow_members()
        self._strict = np.array([task.strict for task in self._members.tasks()])

    @cached_property
    def _strict(self) -> NDArray[np.bool_]:
        return np.full(self.num_envs, self._task.strict)


class SyncMasked(SyncVectorEnv):
    """For tasks with masks that have a part in Python."""

    def action_masks(self) -> NDArray[np.bool_]:
        return np.array(self.call("action_masks"))


@jit.trusted
class Wells(NamedTuple):
    referee: Referee
    states: NDArray[np.int64]

    def look(self, boards: NDArray[np.int8], losing: NDArray[np.int8]) -> None:
        for i in range(len(boards)):
            self.referee.look(self.states[i], boards[i], losing[i])


class TetrisVectorEnv(GameVectorEnv):
    """Its observations are a dict of stacks, and its infos also have the `losing_mask`."""

    _task: TetrisEnv

    def _boards(self) -> tuple[Any, Infos]:
        n, task = self.num_envs, self._task
        boards = np.empty((n, task.height, task.width), np.int8)
        self._describe(boards, losing := np.empty((n, task.n_actions), np.int8))
        pieces = self._states[:, task.width + PIECE].copy()
        return {"board": boards, "piece": pieces}, {"losing_mask": losing}

    def _row(self, observations: Any, i: int) -> Any:
        return {key: stack[i].copy() for key, stack in observations.items()}

    @cached_property
    def _describe(self) -> Callable[..., None]:
        boards = np.empty((1, 1, 1), np.int8)
        return jit.bind(Wells.look, Wells(self._task.referee, self._states), boards, boards[0])
