"""The features of a Tetris board as it stands."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.tetris.feature_sets import FeatureSet, Wanted
from tdgym.envs.tetris.pieces import PIECES
from tdgym.envs.tetris.rules import PIECE, Outcome
from tdgym.wrappers.encoder import Encoder
from tdgym.wrappers.tetris_boards import Boards


@jit.trusted
class Standing(NamedTuple):
    board: Outcome
    writer: Any
    table: NDArray[np.float32]
    first_lane: NDArray[np.int32]  # the others would only repeat it

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.board.show(observation)
        self.writer.write(self.board, jit.load(self.first_lane, 0, 0) != 0, self.table)
        n, piece = len(self.table), observation[self.board.width + PIECE]
        for k in range(n):
            out[k] = self.table[k, 0]
        for k in range(n, len(out)):
            out[k] = k - n == piece


class TetrisFeatures(Encoder):
    """Emits the features of the Tetris board, and then the piece, one-hot.

    The two that describe a move, `landing_height` and `eroded_cells`, are 0 here.
    `AfterstateFeatures` has them.

    Args:
        env: A Tetris environment.
        features: "bertsekas" (the heights, their differences, the greatest, the holes and 1),
            "dellacherie", "bcts", "dt", "extended", one feature's name, a function from a
            `Board` to a number, or a list of those.
        piece: Whether to emit the piece.

    Attributes:
        names: What each number is.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        features: Wanted = "bertsekas",
        piece: bool = True,
    ) -> None:
        inputs, piece = Boards(env), checks.flag("piece", piece)
        rules = inputs.rules
        chosen = FeatureSet(features, rules.width, rules.height)
        pieces = [f"piece_{name}" for name in PIECES if piece]
        self.names = chosen.names + pieces
        corners = chosen.lows + [0] * len(pieces), chosen.limits + [1] * len(pieces)
        space = gym.spaces.Box(*np.array(corners, np.float32))
        table = jit.scratch((len(chosen.names), jit.LANES), np.float32)
        code = Standing(rules.outcome, chosen.writer, table, np.eye(1, jit.LANES, dtype=np.int32))
        super().__init__(env, code, space, inputs, features=chosen.setting, piece=piece)
        self.step_sizes = np.array(chosen.step_sizes + [1] * len(pieces), float)
