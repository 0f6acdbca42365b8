"""Tesauro's encoding of backgammon: Sutton and Barto (2nd edition), section 16.1."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.backgammon import environment
from tdgym.envs.backgammon.board import N_ACTIONS, copy_board, new_boards, points_won, set_up
from tdgym.envs.backgammon.inputs import N_RAW, RAW_LIMITS, RAW_NAMES, write_raw
from tdgym.envs.backgammon.rules import DICE, OBSERVED, Table, dice_left, is_turn, reward_for
from tdgym.wrappers.encoder import Encoder


@jit.trusted
class Standing(NamedTuple):
    board: NDArray[np.int8]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        set_up(observation, self.board)
        write_raw(self.board, True, out)
        for die in range(len(out) - N_RAW):
            out[N_RAW + die] = observation[DICE + die]


@jit.trusted
class Moved(NamedTuple):
    """The rows of `AfterstateFeatures`, for the move of one checker."""

    table: Table
    before: NDArray[np.int8]
    state: NDArray[np.int64]
    legal: NDArray[np.int8]
    gammons: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        table, columns = self.table, N_RAW + 3
        for i in range(len(out)):
            out[i] = 0
        table.allow(observation, self.legal)
        if not (is_turn(observation) and dice_left(observation)[2]):
            out[N_RAW + 1] = out[N_RAW + 2] = 1  # the stand-in action of a game that is over
            return
        copy_board(table.board, self.before)
        for action in range(N_ACTIONS):
            if self.legal[action]:
                copy_board(self.before, table.board)
                for i in range(DICE, OBSERVED):
                    self.state[i] = observation[i]
                goes_on, row = table.step(self.state, action), out[action * columns :]
                points = points_won(table.board)
                if not points:
                    write_raw(table.board, goes_on, row)
                row[N_RAW], row[N_RAW + 1] = reward_for(points, self.gammons), 1
                row[N_RAW + 2] = points > 0


def moved(gammons: bool) -> Moved:
    room = np.zeros(OBSERVED, np.int64), np.zeros(N_ACTIONS, np.int8)
    return Moved(Table(new_boards()), new_boards(), *room, int(gammons))


def is_backgammon(env: gym.Env[Any, Any]) -> bool:
    checks.single_env(env)
    return bool(env.observation_space == environment.observation_space())


class TesauroFeatures(Encoder):
    """Emits TD-Gammon's 198 inputs, and then how often each die is left to play.

    Each side, the agent's first, has four inputs for each of its points from 1 to 24. For n
    checkers they are n ≥ 1, n ≥ 2, n ≥ 3 and (n − 3) / 2 above three. Then come each side's bar
    count / 2, each side's borne-off count / 15, and 1, 0 for the agent's turn.

    Args:
        env: A backgammon environment.
        dice: Whether to emit the dice.

    Attributes:
        names: What each number is.
    """

    def __init__(self, env: gym.Env[Any, Any], dice: bool = True) -> None:
        if not is_backgammon(env):
            raise ValueError(
                f"this needs backgammon's own observations, not {env.observation_space!r:.80}: "
                "put it directly around gymnasium.make('tdgym/Backgammon-v0')"
            )
        faces = range(1, 7) if checks.flag("dice", dice) else ()
        self.names = [*RAW_NAMES, *(f"dice[{face}]" for face in faces)]
        space = gym.spaces.Box(0, np.array([*RAW_LIMITS, *(4 for _ in faces)], np.float32))
        super().__init__(env, Standing(new_boards()), space, dice=bool(dice))
