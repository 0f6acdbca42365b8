"""What an agent can tell about its environment, from the layers that it is wrapped in."""

from collections.abc import Collection
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import (
    NormalizeObservation,
    NormalizeReward,
    OrderEnforcing,
    PassiveEnvChecker,
    TimeLimit,
)

from tdgym import checks
from tdgym.envs import TASKS
from tdgym.envs.base import NEVER, TaskEnv
from tdgym.envs.copying import layers_of
from tdgym.wrappers import ENCODERS, Encoder
from tdgym.wrappers.single import encoder as encoder
from tdgym.wrappers.single import own_gamma

type Env = gym.Env[Any, Any]

MAX_ACTIONS = 2**20
CHECKERS = (OrderEnforcing, PassiveEnvChecker)
_KNOWN_WRAPPERS = {TimeLimit, *CHECKERS, *ENCODERS.values()}
_TASK_IDS = {task.entry_point: name for name, task in TASKS.items()}
_BEHAVIOUR = {"step", "reset", "observation"}


def wrappers(env: Env) -> list[gym.Wrapper[Any, Any, Any, Any]]:
    """The wrappers around an environment, innermost first."""
    return layers_of(env)[1:]


def time_limits(env: Env) -> list[Any]:
    """The `TimeLimit` wrappers, whose counts Gymnasium keeps private."""
    return [layer for layer in wrappers(env) if isinstance(layer, TimeLimit)]


def time_limit(env: Env) -> int:
    """The most steps that those allow an episode, which is `NEVER` if there are none."""
    return min([NEVER, *(limit._max_episode_steps for limit in time_limits(env))])


def normalizers(env: Env) -> list[Any]:
    """The wrappers whose features depend on all the observations so far."""
    return [layer for layer in wrappers(env) if isinstance(layer, NormalizeObservation)]


def adapting(env: Env) -> list[Any]:
    """Those, and the wrappers whose rewards depend on all the rewards so far."""
    return [w for w in wrappers(env) if isinstance(w, NormalizeObservation | NormalizeReward)]


def discount(env: Env, gamma: float | None = None) -> float:
    """The γ that a user gave, or else the environment's own, if it is ours."""
    return checks.fraction("gamma", own_gamma(env) if gamma is None else gamma)


def discrete_actions(env: Env) -> gym.spaces.Discrete[Any]:
    if not isinstance(env.action_space, gym.spaces.Discrete):
        raise ValueError(
            f"this needs a Discrete action space, not {env.action_space}: "
            "discretise continuous actions with gymnasium.wrappers.DiscretizeAction"
        )
    checks.whole("the number of actions", env.action_space.n, high=MAX_ACTIONS)
    return env.action_space


def task_id(env: Env) -> str | None:
    """The registered name, if the innermost layer is exactly one of our environments."""
    cls = type(env.unwrapped)
    return _TASK_IDS.get(f"{cls.__module__}:{cls.__qualname__}")


def unknown_layer(env: Env, excused: Collection[Any] = ()) -> str | None:
    """A description of the first layer that tdgym cannot vouch for, if there is one."""
    if task_id(env) is None:
        return f"{type(env.unwrapped).__name__} is not one of tdgym's environments"
    if part := getattr(env.unwrapped, "python_part", None):
        return str(part)
    for layer in (env.unwrapped, *wrappers(env)):
        name = type(layer).__name__
        if isinstance(layer, gym.Wrapper) and not _known(layer) and layer not in excused:
            return f"the wrapper {name} is not one that tdgym knows"
        if not _BEHAVIOUR.isdisjoint(vars(layer)):
            return f"a method of {name} has been replaced"
        if (layer.observation_space, layer.action_space) != _own_spaces(layer):
            return f"a space of {name} has been replaced"
    return None


def is_rebuildable(env: Env, onlookers: Collection[Any]) -> bool:
    """Whether names and settings alone can make the environment again, less its onlookers."""
    return unknown_layer(env, onlookers) is None and getattr(env.unwrapped, "rebuildable", False)


def _own_spaces(layer: Env) -> tuple[Any, Any]:
    """The spaces that a known layer's compiled code is sized for."""
    if isinstance(layer, gym.Wrapper):
        observations = (
            layer.outputs.space if isinstance(layer, Encoder) else layer.env.observation_space
        )
        return observations, layer.env.action_space
    assert isinstance(layer, TaskEnv)
    return layer.own_spaces


def _known(layer: Env) -> bool:
    parts = layer.parts if isinstance(layer, Encoder) else ()
    return type(layer) in _KNOWN_WRAPPERS and all(map(_known, parts))
