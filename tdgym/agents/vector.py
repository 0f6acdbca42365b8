"""What an agent can tell about a vector environment."""

from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from tdgym.wrappers import layers
from tdgym.wrappers.layers import Env
from tdgym.wrappers.single import StandIn
from tdgym.wrappers.single import single as single
from tdgym.wrappers.vectors import Vector as Vector

type AnyEnv = Env | Vector


def spaces(env: Any) -> tuple[gym.Space[Any], gym.spaces.Discrete[Any]]:
    """The observation and action spaces of one environment."""
    if isinstance(env, VectorEnv):
        env = StandIn(env.single_observation_space, env.single_action_space, 1.0)
    return single(env).observation_space, layers.discrete_actions(env)
