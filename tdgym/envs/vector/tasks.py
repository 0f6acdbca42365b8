"""The Gymnasium adapter around many episodes of one task."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.base import NEVER, TaskEnv
from tdgym.envs.vector.lockstep import Flags, Lockstep
from tdgym.envs.vector.views import Views

MAX_ENVS = 2**18

type Infos = dict[str, Any]


class TaskVectorEnv(VectorEnv[Any, Any, Any]):
    """Gives what a `SyncVectorEnv` of the task would, for the same seeds and actions.

    Attributes:
        single_form: One environment like those that it runs.
    """

    def __init__(
        self,
        single: gym.Env[Any, Any],
        task: TaskEnv,
        num_envs: int,
        autoreset_mode: AutoresetMode,
        render_mode: str | None,
    ) -> None:
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, single.metadata["render_modes"])
        self.single_form, self._task = single, task
        self.num_envs, self.autoreset_mode, self.render_mode = num_envs, autoreset_mode, render_mode
        self.metadata = {**single.metadata, "autoreset_mode": autoreset_mode}
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

        self._states = np.tile(self._task.blank_state(), (num_envs, 1))
        self._elapsed, self._last_actions = (np.zeros(num_envs, np.int64) for _ in range(2))
        self._over, self._generators = np.zeros(num_envs, bool), jit.Generators(num_envs)
        self._limit = (single.spec and single.spec.max_episode_steps) or NEVER
        self._started = False
        self._views = Views(self._task, render_mode) if render_mode else None

    @property
    def states(self) -> NDArray[Any]:
        """A copy of each environment's `state`, as rows."""
        return self._states.copy()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Start all the environments, or those in `options["reset_mask"]`.

        Args:
            seed: One for each, or a number that gives them seed, seed + 1 and so on.
            options: Any of the task's own, for them all.
        """
        options = dict(options or {})
        which, seeds = self._chosen(options.pop("reset_mask", None)), self._seeds(seed)
        if options:
            self._task.reset(options=options)  # refuses bad ones before anything has changed
        if seed is not None or not self._started:
            for i in np.flatnonzero(which).tolist():
                if seeds[i] is not None or not self._started:
                    self._generators.seed(i, seeds[i])
        if isinstance(seed, int):
            super().reset(seed=seed)

        if options:
            for i in np.flatnonzero(which).tolist():
                self._task.np_random = self._generators[i]
                self._task.reset(options=options)
                self._states[i], self._elapsed[i], self._over[i] = self._task.state, 0, False
            self._task.np_random = np.random.default_rng(0)
        else:
            self._reset(which)
        self._started = True
        if self.render_mode == "human":
            self.render()
        return self._look()

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Infos]:
        actions, n = self._checked(actions), self.num_envs
        about_actions = self._judge(actions)
        rewards, terminated, truncated = np.empty(n), np.empty(n, bool), np.empty(n, bool)
        any_over = self._step(actions, rewards, terminated, truncated)
        observations, infos = self._look()
        infos |= about_actions
        if any_over and self.autoreset_mode is AutoresetMode.SAME_STEP:
            observations, infos = self._go_on(observations, infos, about_actions)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        """A picture or text for each environment. In `human` mode, the first 16 in one window."""
        if self._views is None:
            gym.logger.warn("nothing to render: pass render_mode= to gymnasium.make_vec")
            return None
        self._check_started()
        return self._views.render(self._states, self._last_actions, self._elapsed)

    def close_extras(self, **options: Any) -> None:
        if self._views is not None:
            self._views.close()

    def __getstate__(self) -> dict[str, Any]:
        return jit.without_kernels(vars(self))

    def _look(self) -> tuple[Any, Infos]:
        """Fresh observations and infos."""
        space = self.single_observation_space
        observations = np.empty((self.num_envs, *space.shape), space.dtype)  # type: ignore[misc]
        self._observe(observations.reshape(self.num_envs, -1))
        return observations, {}

    def _judge(self, actions: NDArray[np.int64]) -> Infos:
        """The infos about actions that are yet to be played."""
        return {}

    def _go_on(self, observations: Any, infos: Infos, about_actions: Infos) -> tuple[Any, Infos]:
        """Start anew those that have just ended, and move what they ended with into the infos."""
        ended = self._over.copy()
        final = np.full(self.num_envs, None, object)
        for i in np.flatnonzero(ended).tolist():
            final[i] = self._row(observations, i)
        self._reset(ended)
        observations, fresh = self._look()
        fresh |= _only(about_actions, ~ended)
        fresh |= {"final_obs": final, "_final_obs": ended}
        fresh |= {"final_info": _only(infos, ended), "_final_info": ended.copy()}
        return observations, fresh

    def _row(self, observations: Any, i: int) -> Any:
        return observations[i].copy()

    def _check_started(self) -> None:
        if not self._started:
            raise gym.error.ResetNeeded("call reset(), with no reset_mask, first")

    def _checked(self, given: Any) -> NDArray[np.int64]:
        self._check_started()
        if self.autoreset_mode is AutoresetMode.DISABLED and self._over.any():
            raise gym.error.ResetNeeded(
                f"environment {self._over.argmax()} has ended, and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        actions, n_actions = np.asarray(given), self._task.n_actions
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise ValueError(
                f"step needs {self.num_envs:,} whole numbers, an action for each environment, not "
                f"{actions.dtype} of shape {actions.shape}"
            )
        actions = np.require(actions, np.int64, ["C", "A", "W"])
        if actions.view(np.uint64).max() >= n_actions:  # unsigned, a negative one is vast
            i = (actions.view(np.uint64) >= n_actions).argmax()
            raise ValueError(
                f"environment {i}'s action, {actions[i]}, is outside {self.single_action_space}"
            )
        return actions

    def _chosen(self, mask: Any) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        which = np.array(mask)
        if which.shape != (self.num_envs,) or which.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs:,} booleans, not {mask!r:.80}")
        if not which.all():
            self._check_started()
        return which

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            return range(first := checks.seed(seed), first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"give one seed or {self.num_envs:,}, not {len(seed):,}")
        return [None if one is None else checks.seed(one) for one in seed]

    def _bind(self, method: Callable[..., Any], *examples: Any) -> Callable[..., Any]:
        counts = self._elapsed, self._last_actions, self._over, self._limit
        lockstep = Lockstep(self._task.rules, self._states, self._generators, *counts)
        return jit.bind(method, lockstep, *examples, nogil=True)

    @cached_property
    def _reset(self) -> Callable[..., None]:
        return self._bind(Lockstep.reset, self._over)

    @cached_property
    def _step(self) -> Callable[..., bool]:
        return self._bind(Lockstep.step, self._elapsed, np.empty(1), self._over, self._over)

    @cached_property
    def _observe(self) -> Callable[..., None]:
        return self._bind(Lockstep.observe, np.empty((1, 1), self.single_observation_space.dtype))


def _only(infos: Infos, which: Flags) -> Infos:
    """The same infos, marked as belonging to only some of the environments."""
    return {key: value & which if key[0] == "_" else value.copy() for key, value in infos.items()}
