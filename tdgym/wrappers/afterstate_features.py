"""The features of where each action leads: Sutton and Barto (2nd edition), section 6.8."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.backgammon.inputs import RAW_LIMITS, RAW_NAMES
from tdgym.envs.tetris.feature_sets import Afterstates, FeatureSet, Wanted, afterstates
from tdgym.envs.tetris.greedy import can_score, greedy
from tdgym.wrappers import tesauro_features
from tdgym.wrappers.action_rows import ActionRows
from tdgym.wrappers.encoder import Code, Encoder
from tdgym.wrappers.tetris_boards import Boards

REWARD, LEGAL, ENDS = -3, -2, -1  # the last columns


class AfterstateSpace(ActionRows):
    """A row for each action, whose last columns are `REWARD`, `LEGAL` and `ENDS`."""

    def __repr__(self) -> str:
        return f"AfterstateSpace{self.shape}"


class AfterstateFeatures(Encoder):
    """Emits a row for each action: the features of the board that it leads to.

    Three more columns hold the move's reward, whether it is legal, and whether it ends the game.
    The row of an illegal action is all zeros.

    Args:
        env: A Tetris or backgammon environment.
        features: For Tetris, as in `TetrisFeatures`. For backgammon, "tesauro": the 198 inputs
            after that one checker has moved, whose last two say whether the turn goes on.
        final: What a move that ends the game has for features: "zeros", so that a linear value is
            0 there as it should be, or in Tetris the "features" with the piece sticking out.

    Attributes:
        names: What each column is.
    """

    afterstates = True

    def __init__(
        self,
        env: gym.Env[Any, Any],
        features: Wanted | None = None,
        final: str = "zeros",
    ) -> None:
        code: Code
        if tesauro_features.is_backgammon(env):
            features = checks.one_of("features", features or "tesauro", ["tesauro"])
            checks.one_of("final", final, ["zeros"])
            code = tesauro_features.moved(getattr(env.unwrapped, "gammons", False))
            inputs = None
            names = RAW_NAMES
            limits = [*RAW_LIMITS, 3, 1, 1]
            actions = len(code.legal)
        else:
            inputs, final = Boards(env), checks.one_of("final", final, ["zeros", "features"])
            rules = inputs.rules
            chosen = FeatureSet(
                "bertsekas" if features is None else features, rules.width, rules.height
            )
            code = afterstates(rules, chosen, shows_lost=final == "features")
            features = chosen.setting
            names = chosen.names
            limits = list(code.limits)
            actions = 4 * rules.width
            self.step_sizes = np.array([*chosen.step_sizes, 0.05, 1, 1])
            self.local = False
        self.names = [*names, "reward", "legal", "ends"]
        high = np.tile(np.array(limits, np.float32), (actions, 1))
        space = AfterstateSpace(np.where(np.isinf(high), -high, 0), high)
        super().__init__(env, code, space, inputs, features=features, final=final)

    def greedy_rules(self, weights: NDArray[np.float64], reading: tuple[float, float]) -> Any:
        possible = isinstance(self.code, Afterstates) and can_score(weights)
        return greedy(self.code, weights, reading) if possible else None
