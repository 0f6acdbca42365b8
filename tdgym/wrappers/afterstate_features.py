"""The features of where each action leads: Sutton and Barto (2nd edition), section 6.8."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym import checks
from tdgym.envs.tetris.feature_sets import FeatureSet, afterstates
from tdgym.wrappers.encoder import Encoder
from tdgym.wrappers.tetris_boards import Boards

REWARD, LEGAL, ENDS = -3, -2, -1  # the last columns


class AfterstateSpace(gym.spaces.Box):
    """A `Box` with a row for each action, whose last columns are `REWARD`, `LEGAL` and `ENDS`."""


class AfterstateFeatures(Encoder):
    """Emits a row for each action: the features of the board that it leads to.

    Three more columns hold the move's reward, whether it is legal, and whether it ends the game.
    The row of an illegal action is all zeros.

    Args:
        env: A Tetris environment.
        features: As in `TetrisFeatures`. By default "bertsekas".
        final: What a move that ends the game has for features: "zeros", so that a linear value is
            0 there as it should be, or the "features" of the board with the piece sticking out.

    Attributes:
        names: What each column is.
    """

    local, afterstates = False, True

    def __init__(
        self,
        env: gym.Env[Any, Any],
        features: str | Sequence[str] | None = None,
        final: str = "zeros",
    ) -> None:
        inputs, final = Boards(env), checks.one_of("final", final, ["zeros", "features"])
        rules = inputs.rules
        chosen = FeatureSet(
            "bertsekas" if features is None else features, rules.width, rules.height
        )
        self.names = [*chosen.names, "reward", "legal", "ends"]
        code = afterstates(rules, chosen, shows_lost=final == "features")
        high = np.tile(code.limits.astype(np.float32), (4 * rules.width, 1))
        settings = {"features": chosen.setting, "final": final}
        super().__init__(env, code, AfterstateSpace(0, high), inputs, **settings)
        self.step_sizes = np.array([*chosen.step_sizes, 0.05, 1, 1])
