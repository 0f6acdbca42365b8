"""One environment like those that a vector environment runs."""

from dataclasses import replace
from typing import Any, NoReturn, cast

import gymnasium as gym
from gymnasium import vector

from tdgym.envs.base import TaskEnv
from tdgym.wrappers.encoder import Encoder, outermost

type Env = gym.Env[Any, Any]

FOREIGN_GAMMA = 0.99


class StandIn(gym.Env[Any, Any]):
    """Has the spaces of a vector environment that no single environment is known to match."""

    def __init__(self, observations: gym.Space[Any], actions: gym.Space[Any], gamma: float) -> None:
        self.observation_space, self.action_space, self.gamma = observations, actions, gamma
        self.encoder: Encoder | None = None

    def reset(self, **options: Any) -> NoReturn:
        raise ValueError("this vector environment has no single form to play on: pass one as env=")


def own_gamma(env: Env) -> float:
    """The discount that an environment declares, if it is ours."""
    core = env.unwrapped
    return core.gamma if isinstance(core, TaskEnv | StandIn) else FOREIGN_GAMMA


def encoder(env: Env) -> Encoder | None:
    """The encoder whose features an agent gets, if there is one."""
    return env.encoder if isinstance(env, StandIn) else outermost(env)


def single(env: Any) -> Env:
    """An environment, or one like those that a vector environment runs."""
    if isinstance(env, gym.Env):
        return env
    if not isinstance(env, vector.VectorEnv):
        raise TypeError(f"env must come from gymnasium.make or make_vec, not be {env!r:.80}")
    inner = _inside(env)
    gamma = FOREIGN_GAMMA if inner is None else own_gamma(inner)
    stand_in = StandIn(env.single_observation_space, env.single_action_space, gamma)
    known = "single_form" in vars(env) or type(env) is gym.wrappers.vector.NormalizeObservation
    observes = isinstance(env, vector.VectorObservationWrapper) and not known
    if inner is None or observes or inner.observation_space != env.single_observation_space:
        return stand_in
    stand_in.encoder = encoder(inner)
    alters = isinstance(env, vector.VectorActionWrapper | vector.VectorRewardWrapper)
    return stand_in if alters else inner


def _inside(envs: vector.VectorEnv[Any, Any, Any]) -> Env | None:
    if "single_form" in vars(envs):
        return single(vars(envs)["single_form"])
    if type(envs) is gym.wrappers.vector.NormalizeObservation:
        twin: Any = gym.wrappers.NormalizeObservation(single(envs.env), envs.epsilon)
        twin.obs_rms, twin.observation_space = envs.obs_rms, envs.single_observation_space
        return cast(Env, twin)
    if isinstance(envs, vector.VectorWrapper):
        return single(envs.env)
    if isinstance(envs, vector.SyncVectorEnv):
        return envs.envs[0]
    if isinstance(envs, vector.AsyncVectorEnv):
        fresh = envs.env_fns[0]()  # which would lack the statistics that other processes gather
        return None if fresh.has_wrapper_attr("obs_rms") else fresh
    if envs.spec and envs.spec.entry_point:
        own = "num_envs", "vectorization_mode", "vector_kwargs"
        arguments = {k: v for k, v in envs.spec.kwargs.items() if k not in own}
        return gym.make(replace(envs.spec, kwargs={}), **arguments)
    return None
