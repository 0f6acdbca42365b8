"""Moore's mountain car (1990), as `MountainCar-v0` and `MountainCarContinuous-v0` have it."""

from math import cos
from typing import Any, ClassVar

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.twins.twin import Twin


class Car(Twin):
    min_position: float
    max_position: float
    max_speed: float
    goal_position: float
    goal_velocity: float

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = rng.uniform(-0.6, -0.4)

    def anywhere(self, state: State, rng: np.random.Generator) -> None:
        places = self.min_position, self.goal_position, self.max_position
        state[0] = np.clip(rng.choice(places) + rng.normal(0, 0.05), *places[::2])
        state[1] = rng.uniform(-self.max_speed, self.max_speed)


class MountainCar(Car):
    force: float
    gravity: float

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        velocity = state[1] + (self.force * (action - 1) - self.gravity * cos(3 * state[0]))
        velocity = min(max(velocity, -self.max_speed), self.max_speed)
        position = min(max(state[0] + velocity, self.min_position), self.max_position)
        if position == self.min_position and velocity < 0:
            velocity = 0.0
        state[0], state[1] = position, velocity
        return -1.0, position >= self.goal_position and velocity >= self.goal_velocity

    def write(self, state: State, env: Any, action: Any) -> None:
        env.state = tuple(state)


def single(number: float, narrow: bool = True) -> float:
    """A number as float32 holds it, if it is to be `narrow`."""
    return float(np.float64(np.float32(number))) if narrow else number


class ContinuousCar(Car):
    """Gymnasium keeps its state in float32 from the first step on. The third number says if so."""

    min_action: float
    max_action: float
    power: float
    state_size: ClassVar = 3

    def move(self, state: State, action: Any, rng: np.random.Generator) -> tuple[float, bool]:
        position, narrow, asked = state[0], state[2] != 0, single(action[0])
        wall, end = single(self.min_position, narrow), single(self.max_position, narrow)
        goal, pace = single(self.goal_position, narrow), single(self.goal_velocity, narrow)
        top, slope = single(self.max_speed, narrow), 0.0025 * cos(single(3 * position, narrow))
        if single(self.min_action) <= asked <= single(self.max_action):
            gain = single(single(asked * single(self.power)) - single(slope))
        else:
            force = min(max(asked, self.min_action), self.max_action)
            gain = single(force * self.power - slope, narrow)
        velocity = min(max(single(state[1] + gain, narrow), -top), top)
        position = min(max(single(position + velocity, narrow), wall), end)
        if position == wall and velocity < 0:
            velocity = 0.0
        over = position >= goal and velocity >= pace
        state[0], state[1], state[2] = single(position), single(velocity), 1
        return 100.0 * over - asked * asked * 0.1, over

    def read(self, env: Any) -> State:
        return [*env.state, np.asarray(env.state).dtype == np.float32]

    def write(self, state: State, env: Any, action: Any) -> None:
        env.state = np.array(state[:2], np.float32 if state[2] else np.float64)
