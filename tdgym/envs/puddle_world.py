"""Puddle world, from Sutton's experiments on tile coding (1996)."""

from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from tdgym.envs.base import State
from tdgym.envs.spaces import point_within
from tdgym.envs.task import Spaces, Task

if TYPE_CHECKING:
    from pygame import Surface

ACTIONS = ("left", "right", "down", "up")
STRIDE, NOISE = 0.05, 0.01
GOAL = 1.9  # of x + y
RADIUS, PENALTY = 0.1, 400.0
# Each puddle is all within RADIUS of a level or upright line: (left, right, bottom, top).
PUDDLES = ((0.1, 0.45, 0.75, 0.75), (0.45, 0.45, 0.4, 0.8))


def depth(x: float, y: float) -> float:
    """How far a point is inside the puddles. Where they overlap, both count."""
    total = 0.0
    for left, right, bottom, top in PUDDLES:
        across = left - x if x < left else x - right if x > right else 0.0
        along = bottom - y if y < bottom else y - top if y > top else 0.0
        if across < RADIUS and along < RADIUS:
            total += max(RADIUS - sqrt(across * across + along * along), 0.0)
    return total


class PuddleWorldEnv(Task):
    """Walk to the top right corner of a square, keeping out of two puddles.

    Spaces:
        The observation is (x, y) in the unit square, as float32. The actions are 0: left, 1: right,
        2: down, 3: up. Each moves 0.05, with Gaussian noise of 0.01 on both coordinates.

    Rewards:
        -1 on every step, less 400 times the depth into each puddle of where it ends; undiscounted.

    Start:
        Uniformly outside the goal, or at `options={"state": (x, y)}`.

    Ending:
        Terminates where x + y > 1.9. `gymnasium.make` truncates after 2,000 steps.
    """

    metadata = {"render_fps": 10}  # noqa: RUF012

    steps_in_python = True

    def spaces(self) -> Spaces:
        return Box(0, 1, (2,)), Discrete(len(ACTIONS))

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0], state[1] = rng.random(), rng.random()
        while state[0] + state[1] > GOAL:
            state[0], state[1] = rng.random(), rng.random()

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        x = state[0] + NOISE * rng.standard_normal()
        y = state[1] + NOISE * rng.standard_normal()
        stride = STRIDE if action % 2 else -STRIDE
        if action < 2:
            x += stride
        else:
            y += stride
        x = state[0] = 0.0 if x < 0 else 1.0 if x > 1 else x
        y = state[1] = 0.0 if y < 0 else 1.0 if y > 1 else y
        return -1.0 - PENALTY * depth(x, y), x + y > GOAL

    def state_of(self, values: list[Any]) -> State:
        return point_within(values, [0.0, 0.0], [1.0, 1.0])

    def text(self, state: State) -> str:
        x, y = state
        across, down = np.linspace(0, 1, 41), np.linspace(1, 0, 21)
        grid = [
            ["G" if a + b > GOAL else "~" if depth(a, b) else "." for a in across] for b in down
        ]
        grid[round((1 - y) * 20)][round(x * 40)] = "o"
        return "\n".join([*map("".join, grid), f"x {x:.3f}  y {y:.3f}\n"])

    def draw(self, state: State) -> Surface:
        from tdgym.envs.drawing import puddle_world

        x, y = state
        return puddle_world.draw(x, y, self.last_action)
