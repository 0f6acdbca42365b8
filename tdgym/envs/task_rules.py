"""A `Task` as kernels call it. Whatever it hands them is checked here."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.base import State
from tdgym.envs.spaces import limits

MOVE, START, LOOK = range(3)


@jit.trusted
class TaskRules(NamedTuple):
    """The `Rules` of a task. It writes each observation to `seen`, which has the space's shape."""

    task: Any
    seen: NDArray[Any]
    low: NDArray[Any]
    high: NDArray[Any]
    whole: int  # whether the space holds only whole numbers

    def start(self, state: State, rng: np.random.Generator) -> None:
        for i in range(len(state)):
            state[i] = 0
        self.task.start(state, rng)

    def move(self, state: State, action: Any, rng: np.random.Generator) -> tuple[float, bool]:
        reward, terminated = self.task.move(state, action, rng)
        if not math.isfinite(1.0 * reward):
            raise ValueError("the task's move gave a reward that is not finite")
        return 1.0 * reward, bool(terminated)

    def observe(self, state: State, out: Any) -> None:
        flat = self.seen.flat
        for i in range(self.seen.size):
            flat[i] = 0
        self.task.observe(state, self.seen)
        for i in range(self.seen.size):
            if self.whole and not (
                self.low[i] <= flat[i] <= self.high[i] and flat[i] == int(flat[i])
            ):
                raise ValueError("the task's observation is outside its space: see its state")
            if flat[i] != flat[i]:  # a Box may be overstepped, as Gymnasium's own are
                raise ValueError("the task's observation is NaN: see its state")
            out[i] = flat[i]

    def allow(self, state: State, legal: NDArray[Any]) -> None:
        for action in range(len(legal)):
            legal[action] = True
        self.task.allow(state, legal)


def task_rules(task: jit.Plain, space: Space[Any], state_type: Any) -> TaskRules:
    whole = not isinstance(space, Box) or space.low.dtype.kind != "f"
    dtype = np.int64 if whole and np.dtype(state_type).kind == "i" else np.float64
    seen, (low, high) = jit.scratch(space.shape or (1,), dtype), np.array(limits(space), dtype)
    return TaskRules(task, seen, jit.small(low), jit.small(high), jit.Static(whole))


@jit.trusted
class Turn(NamedTuple):
    """What `reset` and `step` call, so that they round as the compiled loops do."""

    rules: TaskRules
    state: State
    generators: jit.Generators
    observation: NDArray[Any]
    legal: NDArray[np.bool_]
    masks: int

    def play(self, deed: int, action: Any) -> tuple[float, bool, Any]:
        """Returns the reward, whether that is the end, and the observation's first number."""
        rng, reward, terminated = jit.generator(self.generators, 0), 0.0, False
        if deed == MOVE:
            reward, terminated = self.rules.move(self.state, action, rng)
        elif deed == START:
            self.rules.start(self.state, rng)
        self.rules.observe(self.state, self.observation)
        if self.masks:
            self.rules.allow(self.state, self.legal)
        return reward, terminated, self.observation[0]
