"""A Gymnasium vector environment, as Stable-Baselines3 takes one."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation

from tdgym.envs.base import TaskEnv
from tdgym.envs.vector import TaskVectorEnv
from tdgym.errors import needing
from tdgym.wrappers.single import autoreset_mode, single

with needing("sb3"):
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices


class SB3VecEnv(VecEnv):
    """Resets in the step that ends an episode, and hands MaskablePPO the masks.

    Args:
        envs: One of tdgym's, a sync or an async one, or anyone's in the same-step autoreset mode.
            To normalise it, use Stable-Baselines3's `VecNormalize` around this.
    """

    def __init__(self, envs: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(envs, VectorEnv):
            raise TypeError(f"this takes a vector environment from make_vec, not {envs!r:.80}")
        self._resets_itself = autoreset_mode(envs) is AutoresetMode.SAME_STEP
        partly = isinstance(envs.unwrapped, TaskVectorEnv | SyncVectorEnv | AsyncVectorEnv)
        if not (self._resets_itself or partly):
            raise ValueError(
                f"{envs.unwrapped} is not known to reset one environment at a time: "
                "make it with vectorization_mode='sync'"
            )
        layer: Any = envs
        while isinstance(layer, VectorWrapper):
            if isinstance(layer, NormalizeObservation):
                raise ValueError(
                    "NormalizeObservation cannot reset in part: use SB3's VecNormalize"
                )
            layer = layer.env
        self.envs, self._listed, self._single = envs, DictInfoToList(envs), single(envs)
        self._masks: list[Any] = [None] * envs.num_envs
        if not isinstance(self._single.unwrapped, TaskEnv):  # to see whether it has masks
            self._masks = [info.get("action_mask") for info in self._listed.reset()[1]]
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        if len(set(map(repr, self._options))) > 1:
            raise ValueError("a vector environment takes the same options for all: pass one dict")
        seed = self._seeds[0]  # SB3 counts up from it, as Gymnasium does
        observations, infos = self._listed.reset(seed=seed, options=self._options[0] or None)
        self.reset_infos = list(infos)
        self._masks = [info.get("action_mask") for info in self.reset_infos]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        infos: Any
        observations, rewards, terminated, truncated, infos = self._listed.step(self._actions)
        done, fresh, last = terminated | truncated, list(infos), observations
        if not self._resets_itself and done.any():
            observations, fresh = self._listed.reset(options={"reset_mask": done})
        for i in np.flatnonzero(done).tolist():
            if self._resets_itself:
                final, ending = fresh[i].pop("final_obs"), fresh[i].pop("final_info")
                infos[i] = ending | {
                    key: fresh[i].pop(key) for key in fresh[i].keys() & {"episode"}
                }
            else:
                final = {k: v[i] for k, v in last.items()} if isinstance(last, dict) else last[i]
            infos[i]["terminal_observation"], self.reset_infos[i] = final, fresh[i]
        for i, (info, cut) in enumerate(
            zip(infos, (truncated & ~terminated).tolist(), strict=True)
        ):
            info["TimeLimit.truncated"] = cut
            self._masks[i] = (fresh[i] if done[i] else info).get("action_mask")
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> Any:
        """Which actions are legal, with a row for each environment."""
        if self._masks[0] is None:
            raise ValueError("there are no masks: the infos have had no 'action_mask'")
        return np.array(self._masks, bool)

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.num_envs

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """What the environments have in common, such as `render_mode` or `spec`."""
        own = attr_name in ("render_mode", "metadata")
        value = getattr(self.envs, attr_name) if own else self._single.get_wrapper_attr(attr_name)
        return [value for _ in self._get_indices(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return super().has_attr(attr_name) or (
            attr_name == "action_masks" and self._masks[0] is not None
        )

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError(f"{attr_name} cannot be set through this: use its envs")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **settings: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise NotImplementedError(f"{method_name} cannot be called through this: use its envs")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
