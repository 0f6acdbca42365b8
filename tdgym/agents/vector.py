"""What an agent can tell about a vector environment."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from tdgym.agents import layers
from tdgym.agents.layers import Env
from tdgym.wrappers.single import StandIn
from tdgym.wrappers.single import single as single

type Vector = VectorEnv[Any, Any, Any]
type AnyEnv = Env | Vector


def spaces(env: Any) -> tuple[gym.Space[Any], gym.spaces.Discrete[Any]]:
    """The observation and action spaces of one environment."""
    if isinstance(env, VectorEnv):
        env = StandIn(env.single_observation_space, env.single_action_space, 1.0)
    return single(env).observation_space, layers.discrete_actions(env)


def fingerprint(envs: Vector) -> list[Any]:
    """Something that changes when anyone steps or resets a vector environment."""
    core = envs.unwrapped
    arrays = [v.tobytes() for v in vars(core).values() if isinstance(v, np.ndarray)]
    inner = getattr(core, "envs", ())
    counts = [limit._elapsed_steps for env in inner for limit in layers.time_limits(env)]
    return [arrays, counts, [getattr(env.unwrapped, "ticks", None) for env in inner]]
