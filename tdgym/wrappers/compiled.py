"""An environment with all its wrappers, in the form that compiled loops step."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.base import Rules, TaskEnv
from tdgym.wrappers import layers
from tdgym.wrappers.encoder import Code, Encoder
from tdgym.wrappers.observations import Observations


@jit.trusted
class Raw(NamedTuple):
    """The environment's own observation. `out` has its dtype, and so rounds as `step` does."""

    out: NDArray[Any]

    def sense(self, rules: Rules, state: NDArray[Any]) -> None:
        rules.observe(state, self.out)


@jit.trusted
class Encoded(NamedTuple):
    """What an encoder makes of the observation beneath it."""

    out: NDArray[Any]
    code: Code
    inner: Any

    def sense(self, rules: Rules, state: NDArray[Any]) -> None:
        self.inner.sense(rules, state)
        self.code.encode(self.inner.out, self.out)


@jit.trusted
class Unmasked(NamedTuple):
    def sense(self, rules: Any, state: NDArray[Any], terminated: bool, truncated: bool) -> None:
        pass


@jit.trusted
class Masked(NamedTuple):
    """Keeps a policy's legal actions up to date, as `info["action_mask"]` does in Python."""

    legal: NDArray[np.bool_]

    def sense(self, rules: Any, state: NDArray[Any], terminated: bool, truncated: bool) -> None:
        choices = 0
        if not terminated:
            rules.allow(state, self.legal)
            for action in range(len(self.legal)):
                choices += self.legal[action]
        if not choices:
            if not (terminated or truncated):
                raise ValueError(
                    "the action mask allows no action: an episode in that state must end"
                )
            for action in range(len(self.legal)):
                self.legal[action] = True


class Timer(jit.Variables):
    elapsed: int
    limit: int
    last_action: int


@jit.trusted
class CompiledEnv(NamedTuple):
    """Resets and steps like the environment, leaving each observation in `sensor.out`."""

    rules: Rules
    state: NDArray[Any]
    sensor: Raw | Encoded
    mask: Unmasked | Masked
    timer: Timer

    def reset(self, rng: np.random.Generator) -> None:
        self.rules.start(self.state, rng)
        self.timer.elapsed = 0
        self.look(False, False)

    def step(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        reward, terminated = self.rules.move(self.state, action, rng)
        self.timer.elapsed += 1
        self.timer.last_action = action
        truncated = self.timer.elapsed >= self.timer.limit
        self.look(terminated, truncated)
        return reward, terminated, truncated

    def look(self, terminated: bool, truncated: bool) -> None:
        self.sensor.sense(self.rules, self.state)
        self.mask.sense(self.rules, self.state, terminated, truncated)


def obstacle(env: layers.Env) -> str | None:
    """Why a `CompiledEnv` cannot stand in for an environment, or None if it can."""
    if env.unwrapped.render_mode == "human":
        return "the environment draws every step on screen"
    return layers.unknown_layer(env)


class Bridge:
    """Keeps a `CompiledEnv` in step with the environment that it stands for."""

    def __init__(self, env: layers.Env) -> None:
        assert isinstance(env.unwrapped, TaskEnv)
        self._env, self.task = env, env.unwrapped
        self._wrappers = layers.wrappers(env)
        self._limits = layers.time_limits(env)
        encoders = [layer for layer in self._wrappers if isinstance(layer, Encoder)]
        inputs = encoders[0].inputs if encoders else Observations(self.task.observation_space)
        sensor: Raw | Encoded = Raw(jit.small(inputs.blank()))
        for layer in encoders:
            room = jit.small(Observations(layer.observation_space).blank())
            sensor = Encoded(room, layer.code, sensor)
        state = jit.small(np.array(self.task.blank_state()))
        self.compiled = CompiledEnv(self.task.rules, state, sensor, Unmasked(), Timer())
        self.masks = self.task.masks

    def masking(self, legal: NDArray[np.bool_]) -> CompiledEnv:
        """The compiled form, writing any masks that it has into `legal`."""
        return self.compiled._replace(mask=Masked(legal)) if self.masks else self.compiled

    def reflects(self, env: layers.Env) -> bool:
        """Whether the environment still has the same rules and layers."""
        return self.task.rules is self.compiled.rules and layers.wrappers(env) == self._wrappers

    def pull(self) -> None:
        """Copy the environment's position, after a reset, into the compiled form."""
        self.compiled.state[:] = self.task.state
        self.compiled.timer.elapsed = self._limits[0]._elapsed_steps if self._limits else 0
        self.compiled.timer.limit = layers.time_limit(self._env)

    def push(self) -> None:
        """Copy the compiled form's position, after at least one step, into the environment."""
        self.task.catch_up(self.compiled.state, self.compiled.timer.last_action)
        for limit in self._limits:
            limit._elapsed_steps = self.compiled.timer.elapsed
