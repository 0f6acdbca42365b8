"""Turns Tetris's observations into the checked columns and piece that compiled code reads."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.tetris import boards, rules
from tdgym.envs.tetris.boards import Grid
from tdgym.envs.tetris.pieces import N_PIECES
from tdgym.wrappers.observations import Observations

_INT8 = np.dtype(np.int8)


class Boards(Observations, jit.Portable):
    """The observations of a Tetris environment. A batch is a dict of stacks, or a list of dicts.

    Attributes:
        rules: The environment's.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        checks.single_env(env)
        width, height = boards.size_of(env.observation_space)
        self.rules = rules.rules(width, height, getattr(env.unwrapped, "overflow", "before"))
        super().__init__(gym.spaces.MultiDiscrete([2**height] * width + [N_PIECES]))
        self._grid = Grid(self.rules.width, height)
        self._cells = Observations(gym.spaces.MultiBinary((height, width)))
        self._pieces = Observations(gym.spaces.Discrete(N_PIECES))

    def one(self, observation: Any) -> NDArray[Any]:
        if type(observation) is dict:
            board, piece = observation.get("board", ""), observation.get("piece", "")
            usual = type(board) is np.ndarray and board.dtype is _INT8 and board.flags.carray
            if usual and board.shape == self._cells.shape and type(piece) in (int, np.int64):
                flat = np.empty(self.size, np.int64)
                if 0 <= piece < N_PIECES and self._pack(board, flat):
                    flat[-1] = piece
                    return flat
        rows, batch_shape = self.batch(observation)
        if batch_shape:
            raise ValueError(f"this takes one observation, not a batch of shape {batch_shape}")
        return rows.reshape(-1)

    def batch(self, observations: Any) -> tuple[NDArray[Any], tuple[int, ...]]:
        if isinstance(observations, list | tuple) and all(map(_is_observation, observations)):
            rows = np.array([self.one(each) for each in observations], np.int64)
            return rows.reshape(-1, self.size), (len(rows),)
        if not _is_observation(observations):
            raise ValueError(
                f"an observation must be a dict of 'board' and 'piece', not {observations!r:.80}"
            )
        cells, batch_shape = self._cells.batch(observations["board"])
        pieces, piece_shape = self._pieces.batch(observations["piece"])
        if len(pieces) != len(cells):
            raise ValueError(f"boards stacked as {batch_shape} need such pieces, not {piece_shape}")
        if not np.all((pieces >= 0) & (pieces < N_PIECES)):
            raise ValueError(f"a piece must be from 0 to 6, not {observations['piece']!r:.80}")
        rows = np.repeat(pieces, self.size, axis=1)
        if not self._pack_all(cells.reshape(-1, *self._cells.shape), rows):
            raise ValueError("a board must hold only 0s and 1s")
        return rows, batch_shape

    @cached_property
    def _pack(self) -> Callable[..., bool]:
        return jit.bind(Grid.pack, self._grid, np.zeros((4, 4), np.int8), self.blank())

    @cached_property
    def _pack_all(self) -> Callable[..., bool]:
        return jit.bind(Grid.pack_all, self._grid, np.zeros((1, 4, 4), np.int8), self.blank()[None])


def _is_observation(value: Any) -> bool:
    return isinstance(value, Mapping) and "board" in value and "piece" in value
