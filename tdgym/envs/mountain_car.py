"""Mountain car, as in Example 10.1 of Sutton and Barto's Reinforcement Learning (2nd edition)."""

from math import cos, sin
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdgym import jit
from tdgym.envs.base import State
from tdgym.envs.continuous import ContinuousEnv

if TYPE_CHECKING:
    from pygame import Surface

WALL, GOAL = -1.2, 0.5
START_LOW, START_HIGH = -0.6, -0.4
TOP_SPEED = 0.07
ENGINE, GRAVITY = 0.001, 0.0025
ACTIONS = ("push left", "coast", "push right")


def altitude(position: float) -> float:
    """The height of the road, from -1 to 1."""
    return sin(3 * position)


@jit.struct
class MountainCar(NamedTuple):
    """The rules. The state is (position, velocity)."""

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = START_LOW + (START_HIGH - START_LOW) * rng.random()
        state[1] = 0.0

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        position, velocity = state[0], state[1]
        velocity += ENGINE * (action - 1) - GRAVITY * cos(3 * position)
        if velocity > TOP_SPEED:
            velocity = TOP_SPEED
        elif velocity < -TOP_SPEED:
            velocity = -TOP_SPEED
        position += velocity
        if position <= WALL:
            position, velocity = WALL, max(velocity, 0.0)
        elif position > GOAL:
            position = GOAL
        state[0], state[1] = position, velocity
        return -1.0, position == GOAL

    def observe(self, state: State, out: Any) -> None:
        out[0], out[1] = state[0], state[1]


class MountainCarEnv(ContinuousEnv):
    """An underpowered car must rock back and forth to climb out of a valley.

    Spaces:
        The observation is (position, velocity) as float32, within [-1.2, 0.5] and
        [-0.07, 0.07]. The actions are 0: push left, 1: coast, 2: push right.

    Rewards:
        -1 on every step, undiscounted.

    Start:
        At rest, uniformly in [-0.6, -0.4), or at `options={"state": (position, velocity)}`.

    Ending:
        Terminates at position 0.5. `gymnasium.make` truncates after 10,000 steps.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 30}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None) -> None:
        low, high = [WALL, -TOP_SPEED], [GOAL, TOP_SPEED]
        super().__init__(MountainCar(), low, high, len(ACTIONS), render_mode)

    def _text(self) -> str:
        position, velocity = self._state
        rows, columns = 10, 61
        grid = [[" "] * columns for _ in range(rows + 1)]

        def put(at: float, mark: str, lift: int) -> None:
            row = 1 + round((1 - altitude(at)) / 2 * (rows - 1)) - lift
            grid[row][round((at - WALL) / (GOAL - WALL) * (columns - 1))] = mark

        for at in np.linspace(WALL, GOAL, columns):
            put(at, ".", lift=0)
        put(GOAL, "F", lift=1)
        put(position, "o" if self.last_action is None else "<o>"[self.last_action], lift=1)
        lines = ["".join(row).rstrip() for row in grid]
        return "\n".join([*lines, f"position {position:+.3f}  velocity {velocity:+.4f}\n"])

    def picture(self) -> Surface:
        from tdgym.envs.drawing import mountain_car

        position, velocity = self._state
        return mountain_car.draw(position, velocity, self.last_action)
