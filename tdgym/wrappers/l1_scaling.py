"""Features with an L1 norm of at most 1.

That is one of Melo and Ribeiro's conditions for linear Q-learning to converge. Alone it guarantees
nothing.
"""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from numpy.typing import NDArray

from tdgym import jit
from tdgym.wrappers import codes
from tdgym.wrappers.encoder import Code, Encoder, check_size, input_space, outermost
from tdgym.wrappers.observations import Observations

HUGE = 1e300  # stands in for infinity, which would give NaN


@jit.trusted
class Shrink(NamedTuple):
    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        norm = 0.0
        for i in range(len(out)):
            out[i] = min(max(np.float64(observation[i]), -HUGE), HUGE)
            norm += abs(out[i])
        if norm > 1:
            factor = (1 - len(out) * 2.0**-52) / norm  # so that rounding cannot take it above 1
            for i in range(len(out)):
                out[i] *= factor


class L1Scaling(Encoder):
    """Divides the features by the sum of their sizes, wherever that is above 1.

    Args:
        env: An environment whose observations are features. Indices are first spelled out.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        space = input_space(env)
        size = groups = Observations(space).size
        code: Code = Shrink()
        if isinstance(space, Discrete | MultiDiscrete):
            spelling, size = codes.one_hot(space)
            check_size(size, "use fewer features")
            code = codes.then(spelling, size, code)
        super().__init__(env, code, gym.spaces.Box(-1, 1, (size,), np.float64))
        self.least_square = 1 / groups
        if inner := outermost(env):
            self.step_sizes, self.local = inner.step_sizes, inner.local
