"""A few chosen actions of a continuous space."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from tdgym import checks
from tdgym.settings import Settled


class ActionTable(Settled, gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Numbers some actions of a `Box`, so that they are a `Discrete` space.

    Gymnasium's `DiscretizeAction` takes the middles of even bins, and so never the full force.

    Args:
        env: One whose actions are a `Box`.
        actions: Each in the shape of that, or a number if it holds only one.

    Attributes:
        table: They, stacked.
    """

    def __init__(self, env: gym.Env[Any, Any], actions: ArrayLike) -> None:
        checks.single_env(env)
        if not isinstance(space := env.action_space, gym.spaces.Box):
            raise ValueError(f"ActionTable needs actions that are a Box, not {space}")
        shape = () if space.low.size == 1 and np.ndim(actions) == 1 else space.shape
        table = checks.numbers("actions", actions, (None, *shape))
        self.table = table.reshape(-1, *space.shape).astype(space.dtype)
        for action in self.table:
            if action not in space:
                raise ValueError(f"the action {action} is outside {space}")
        self.settings = {"actions": table.tolist()}
        gym.utils.RecordConstructorArgs.__init__(self, **self.settings)
        gym.ActionWrapper.__init__(self, env)
        self.action_space = gym.spaces.Discrete(len(table))

    def action(self, action: Any) -> Any:
        return self.table[checks.whole("the action", action, 0, len(self.table) - 1)].copy()
