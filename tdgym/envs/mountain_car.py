"""Mountain car, as in Example 10.1 of Sutton and Barto's Reinforcement Learning (2nd edition)."""

from math import cos, sin
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from tdgym import checks
from tdgym.declared import FIXED, Finite, Positive
from tdgym.envs.base import State
from tdgym.envs.spaces import point_within
from tdgym.envs.task import Spaces, Task

if TYPE_CHECKING:
    from pygame import Surface

START_LOW, START_HIGH = -0.6, -0.4
ACTIONS = ("push left", "coast", "push right")


def altitude(position: float) -> float:
    """The height of the road, from -1 to 1."""
    return sin(3 * position)


class MountainCarEnv(Task):
    """An underpowered car must rock back and forth to climb out of a valley.

    Spaces:
        The observation is (position, velocity) as float32, within [-1.2, 0.5] and
        [-0.07, 0.07]. The actions are 0: push left, 1: coast, 2: push right.

    Rewards:
        -1 on every step, undiscounted.

    Start:
        At rest, uniformly in [-0.6, -0.4) or between the `options` "low" and "high". Or at
        `options={"state": (position, velocity)}`.

    Ending:
        Terminates at position 0.5. `gymnasium.make` truncates after 10,000 steps.

    Args:
        force: The engine's acceleration.
        gravity: The slope's, where it is steepest.
        goal_position: The least at which an episode ends.
        goal_velocity: Likewise.
        min_position: The wall. This and the next two fix the observation space.
        max_position: The end of the road.
        max_speed: In either direction.
    """

    steps_in_python = True
    force: Finite = 0.001
    gravity: Finite = 0.0025
    goal_position: Finite = 0.5
    goal_velocity: Finite = 0.0
    min_position: Annotated[Finite, FIXED] = -1.2
    max_position: Annotated[Finite, FIXED] = 0.5
    max_speed: Annotated[Positive, FIXED] = 0.07

    def spaces(self) -> Spaces:
        low, high = (np.array(corner, np.float32) for corner in self._corners())
        return Box(low, high), Discrete(len(ACTIONS))

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = rng.uniform(START_LOW, START_HIGH)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        position, velocity, top_speed = state[0], state[1], self.max_speed
        velocity += self.force * (action - 1) - self.gravity * cos(3 * position)
        if velocity > top_speed:
            velocity = top_speed
        elif velocity < -top_speed:
            velocity = -top_speed
        position += velocity
        if position <= self.min_position:
            position, velocity = self.min_position, max(velocity, 0.0)
        elif position > self.max_position:
            position = self.max_position
        state[0], state[1] = position, velocity
        return -1.0, position >= self.goal_position and velocity >= self.goal_velocity

    def check(self) -> None:
        if self.min_position > START_LOW or self.max_position < START_HIGH:
            raise ValueError(
                f"min_position to max_position must include the start, {START_LOW} to {START_HIGH}"
            )
        for goal, limit in ("goal_position", "max_position"), ("goal_velocity", "max_speed"):
            if getattr(self, goal) > getattr(self, limit):
                raise ValueError(
                    f"a {goal} of {getattr(self, goal)} cannot be reached with a {limit} of "
                    f"{getattr(self, limit)}: make the car with a greater {limit}="
                )

    def state_of(self, values: list[Any]) -> State:
        return point_within(values, *self._corners())

    def start_from(self, options: dict[str, Any], rng: np.random.Generator) -> State:
        if self._gives_state(options, "low", "high"):
            return super().start_from(options, rng)
        low = checks.finite("low", options.get("low", START_LOW))
        high = checks.finite("high", options.get("high", START_HIGH))
        if not self.min_position <= low <= high <= self.max_position:
            raise ValueError(
                f"low and high must be in order, from {self.min_position} to {self.max_position}, "
                f"not {low} and {high}"
            )
        return rng.uniform(low, high), 0.0

    def get_keys_to_action(self) -> dict[Any, int]:
        """The arrow keys, for `gymnasium.utils.play`. It takes "" for no key, but refuses ()."""
        from pygame import K_LEFT, K_RIGHT

        return {"": 1, (K_LEFT,): 0, (K_RIGHT,): 2, (K_LEFT, K_RIGHT): 1}

    def text(self, state: State) -> str:
        position, velocity = state
        rows, columns, wall, end = 10, 61, self.min_position, self.max_position
        grid = [[" "] * columns for _ in range(rows + 1)]

        def put(at: float, mark: str, lift: int) -> None:
            row = 1 + round((1 - altitude(at)) / 2 * (rows - 1)) - lift
            grid[row][round((at - wall) / (end - wall) * (columns - 1))] = mark

        for at in np.linspace(wall, end, columns):
            put(at, ".", lift=0)
        put(max(self.goal_position, wall), "F", lift=1)
        put(position, "o" if self.last_action is None else "<o>"[self.last_action], lift=1)
        lines = ["".join(row).rstrip() for row in grid]
        return "\n".join([*lines, f"position {position:+.3f}  velocity {velocity:+.4f}\n"])

    def draw(self, state: State) -> Surface:
        from tdgym.envs.drawing import mountain_car

        position, velocity = state
        return mountain_car.draw(
            mountain_car.Car(**self.settings), position, velocity, self.last_action
        )

    def _corners(self) -> tuple[list[float], list[float]]:
        return [self.min_position, -self.max_speed], [self.max_position, self.max_speed]
