"""A Gymnasium vector environment, as Stable-Baselines3 takes one."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers.vector import NormalizeObservation, NormalizeReward

from tdgym.envs.base import TaskEnv
from tdgym.envs.vector import TaskVectorEnv
from tdgym.errors import needing
from tdgym.wrappers.single import single
from tdgym.wrappers.vector import Encoded
from tdgym.wrappers.vectors import Info, ResetOnly, Vector, autoreset_mode, info_of, wrappers_of

with needing("sb3"):
    from stable_baselines3.common.env_util import is_wrapped
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices


class SB3VecEnv(VecEnv):
    """Resets in the step that ends an episode, and hands MaskablePPO the masks.

    Args:
        envs: One of tdgym's, a sync or an async one, or anyone's in the same-step autoreset mode.
            To normalise it, use Stable-Baselines3's `VecNormalize` around this.
    """

    def __init__(self, envs: Vector) -> None:
        if not isinstance(envs, VectorEnv):
            raise TypeError(f"this takes a vector environment from make_vec, not {envs!r:.80}")
        self._resets_itself = autoreset_mode(envs) is AutoresetMode.SAME_STEP
        self._partly = isinstance(envs.unwrapped, TaskVectorEnv | SyncVectorEnv | AsyncVectorEnv)
        if not (self._resets_itself or self._partly):
            raise ValueError(
                f"{envs.unwrapped} is not known to reset one environment at a time: "
                "make it with vectorization_mode='sync'"
            )
        for layer in wrappers_of(envs):
            reset_in_part = isinstance(layer, NormalizeReward) and not self._resets_itself
            if reset_in_part or isinstance(layer, NormalizeObservation):
                name = type(layer).__name__
                raise ValueError(f"{name} cannot reset in part: use SB3's VecNormalize")
        self.envs, self._single, self.num_envs = envs, single(envs), envs.num_envs
        self._masks: list[Any] = [None] * envs.num_envs
        if not isinstance(self._single.unwrapped, TaskEnv):  # to see whether it has masks
            self._masks = [info.get("action_mask") for info in self._listed(envs.reset()[1])]
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        seed, options = self._seeds[0], self._options  # SB3 counts up from it, as Gymnasium does
        alike = len(set(map(repr, options))) == 1
        if not (alike or self._partly):
            raise ValueError(
                "this vector environment takes the same options for all: pass one dict"
            )
        observations, infos = self.envs.reset(seed=seed, options=(alike and options[0]) or None)
        self.reset_infos = self._listed(infos)
        for i in () if alike else range(self.num_envs):
            only = ResetOnly(np.arange(self.num_envs) == i, options[i])
            observations, infos = self.envs.reset(seed=seed, options=only)
            self.reset_infos[i] = info_of(infos, i)
        self._masks = [info.get("action_mask") for info in self.reset_infos]
        self._reset_seeds()
        self._reset_options()
        return copy.deepcopy(observations)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, stacked = self.envs.step(self._actions)
        # A vector with copy=False writes each observation over the last, which SB3 still holds.
        last = observations = copy.deepcopy(observations)
        done, infos = terminated | truncated, self._listed(stacked)
        if not self._resets_itself and done.any():
            observations, stacked = copy.deepcopy(self.envs.reset(options=ResetOnly(done)))
        self._masks = [info.get("action_mask") for info in infos]
        for i in np.flatnonzero(done).tolist():
            fresh = info_of(stacked, i)
            if self._resets_itself:
                final, infos[i] = fresh.pop("final_obs"), fresh.pop("final_info")
                infos[i] |= {key: fresh.pop(key) for key in fresh.keys() & {"episode"}}
            else:
                final = {k: v[i] for k, v in last.items()} if isinstance(last, dict) else last[i]
            infos[i]["terminal_observation"] = final
            self.reset_infos[i], self._masks[i] = fresh, fresh.get("action_mask")
        for info, cut in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Any:
        """Which actions are legal, with a row for each environment."""
        if hasattr(self.envs.unwrapped, "action_masks"):
            return self.envs.unwrapped.action_masks()
        if self._masks[0] is None:
            return np.array(self._call("action_masks", None))
        return np.array(self._masks, bool)

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode in ("human", "ansi") and mode in (None, self.render_mode):
            return self.envs.render()
        return super().render(mode)

    def get_images(self) -> Sequence[Any]:
        return (self.render_mode == "rgb_array" and self.envs.render()) or [None] * self.num_envs

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if owner := self._shared(attr_name):
            return [getattr(owner, attr_name) for _ in self._numbers(indices)]
        if isinstance(core := self.envs.unwrapped, AsyncVectorEnv):
            if not self.has_attr(attr_name):  # an error would stop its processes
                raise AttributeError(f"the environments have no attribute {attr_name!r}")
            values = core.call("get_wrapper_attr", attr_name)
            return [values[i] for i in self._numbers(indices)]
        return self._each(indices, lambda env: env.get_wrapper_attr(attr_name))

    def has_attr(self, attr_name: str) -> bool:
        if self._shared(attr_name) or (attr_name == "action_masks" and self._masks[0] is not None):
            return True
        if isinstance(core := self.envs.unwrapped, AsyncVectorEnv):
            return all(core.call("has_wrapper_attr", attr_name))
        return super().has_attr(attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        core, chosen = self.envs.unwrapped, dict.fromkeys(self._numbers(indices), value)
        if self._shared(attr_name):
            raise AttributeError(f"{attr_name} belongs to the whole vector, and cannot be set")
        if isinstance(core, TaskVectorEnv):
            core.assign(attr_name, chosen)
        elif isinstance(core, AsyncVectorEnv):
            before = {} if len(chosen) == self.num_envs else enumerate(self.get_attr(attr_name))
            values = dict(before) | chosen
            core.set_attr(attr_name, [values[i] for i in range(self.num_envs)])
        else:
            self._each(indices, lambda env: env.set_wrapper_attr(attr_name, value))

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **settings: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.action_masks()[self._numbers(indices)])
        return self._call(method_name, indices, *arguments, **settings)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        if isinstance(self.envs.unwrapped, SyncVectorEnv):
            return self._each(indices, lambda env: is_wrapped(env, wrapper_class))
        return [is_wrapped(self._single, wrapper_class) for _ in self._numbers(indices)]

    def _call(self, name: str, indices: VecEnvIndices, /, *given: Any, **named: Any) -> list[Any]:
        if not isinstance(core := self.envs.unwrapped, AsyncVectorEnv):
            return self._each(indices, lambda env: env.get_wrapper_attr(name)(*given, **named))
        if self._numbers(indices) != list(range(self.num_envs)):
            raise ValueError("an async vector can only call all its environments: omit indices")
        if not all(core.call("has_wrapper_attr", name)):
            raise AttributeError(f"the environments have no method {name!r}")
        return list(core.call(name, *given, **named))

    def _each(self, indices: VecEnvIndices, do: Callable[[gym.Env[Any, Any]], Any]) -> list[Any]:
        """Do something to some environments of a vector that runs in this process."""
        core, numbers = self.envs.unwrapped, self._numbers(indices)
        if isinstance(core, SyncVectorEnv):
            return [do(core.envs[i]) for i in numbers]
        if not isinstance(core, TaskVectorEnv):
            raise AttributeError(f"{core} gives no way to reach its environments")
        with core.members(numbers) as members:
            return list(map(do, members))

    def _shared(self, name: str) -> Any:
        """What holds an attribute for all the environments, if it is not each one's own."""
        if name in ("render_mode", "metadata"):
            return self.envs
        if name in ("observation_space", "action_space", "spec"):
            return self._single
        encoders = (one.single_form for one in wrappers_of(self.envs) if isinstance(one, Encoded))
        return next((encoder for encoder in encoders if name in vars(encoder)), None)

    def _numbers(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[i] for i in self._get_indices(indices)]

    def _listed(self, infos: Any) -> list[Info]:
        return [info_of(infos, i) for i in range(self.num_envs)]
