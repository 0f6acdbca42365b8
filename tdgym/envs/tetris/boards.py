"""Boards as users see them, with row 0 on top, and as the rules keep them."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.base import State
from tdgym.envs.tetris.pieces import N_PIECES


def observation_space(width: int, height: int) -> gym.spaces.Dict:
    board, piece = gym.spaces.MultiBinary((height, width)), gym.spaces.Discrete(N_PIECES)
    return gym.spaces.Dict({"board": board, "piece": piece})


def size_of(space: gym.Space[Any]) -> tuple[int, int]:
    """The width and height of the board in an observation space, which must be Tetris's."""
    board = space.spaces.get("board") if isinstance(space, gym.spaces.Dict) else None
    shape: Any = board.shape if isinstance(board, gym.spaces.MultiBinary) else ()
    if len(shape) != 2 or space != observation_space(shape[1], shape[0]):
        raise ValueError(
            f"this needs Tetris's own observations, a board and a piece, not {space!r:.120}: "
            "put it directly around gymnasium.make('tdgym/Tetris-v0')"
        )
    return shape[1], shape[0]


@jit.trusted
class Grid(NamedTuple):
    """Converts between a grid of cells and columns of bits."""

    width: int
    height: int

    def unpack(self, state: State, board: NDArray[np.int8]) -> None:
        for row in range(self.height):
            for x in range(self.width):
                board[row, x] = (state[x] >> (self.height - 1 - row)) & 1

    def pack(self, board: NDArray[np.int8], state: State) -> bool:
        """Returns whether every cell is 0 or 1."""
        seen = 0
        for x in range(self.width):
            column = 0
            for row in range(self.height):
                column, seen = 2 * column + int(board[row, x]), seen | int(board[row, x])
            state[x] = column
        return 0 <= seen <= 1

    def pack_all(self, boards: NDArray[np.int8], states: NDArray[np.int64]) -> bool:
        valid = True
        for i in range(len(boards)):
            valid &= self.pack(boards[i], states[i])
        return valid
