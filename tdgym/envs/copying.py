"""Copying anyone's environment."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.envs.base import TaskEnv


def duplicate(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """A copy of an environment, which opens any window of its own."""
    screens = (v for v in vars(env.unwrapped).values() if type(v).__module__.startswith("pygame"))
    try:
        twin = copy.deepcopy(env, {id(screen): None for screen in screens})
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"this needs a copy of the environment, which cannot be made ({error}): pass evaluate "
            "a second one as env=, or Clustering its samples="
        ) from error
    if isinstance(core := env.unwrapped, gym.utils.EzPickle):  # which is only built anew
        plain = {
            k: v for k, v in vars(core).items() if isinstance(v, int | float | str | np.number)
        }
        vars(twin.unwrapped).update(plain)
    return twin


def discard(twin: gym.Env[Any, Any]) -> None:
    """Close a copy, unless that would shut down a display that the original is using."""
    core = twin.unwrapped
    if isinstance(core, TaskEnv) or core.render_mode != "human":
        core.close()
