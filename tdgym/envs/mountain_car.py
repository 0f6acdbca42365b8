"""Mountain car, as in Example 10.1 of Sutton and Barto's Reinforcement Learning (2nd edition)."""

from math import cos, sin
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from tdgym import checks, jit
from tdgym.envs.base import Rule, State
from tdgym.envs.continuous import ContinuousEnv
from tdgym.settings import Fixed

if TYPE_CHECKING:
    from pygame import Surface

START_LOW, START_HIGH = -0.6, -0.4
ACTIONS = ("push left", "coast", "push right")


def altitude(position: float) -> float:
    """The height of the road, from -1 to 1."""
    return sin(3 * position)


@jit.trusted
class MountainCar(NamedTuple):
    """The rules. The state is (position, velocity)."""

    force: float
    gravity: float
    goal_position: float
    goal_velocity: float
    min_position: float
    max_position: float
    max_speed: float

    def start(self, state: State, rng: np.random.Generator) -> None:
        self.park(state, START_LOW, START_HIGH, rng)

    def park(self, state: State, low: float, high: float, rng: np.random.Generator) -> None:
        state[0], state[1] = low + (high - low) * rng.random(), 0.0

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

    def observe(self, state: State, out: Any) -> None:
        out[0], out[1] = state[0], state[1]

    def checked(self) -> Self:
        car = type(self)(*map(checks.finite, self._fields, self, strict=True))
        checks.positive("max_speed", car.max_speed)
        if car.min_position > START_LOW or car.max_position < START_HIGH:
            raise ValueError(
                f"min_position to max_position must include the start, {START_LOW} to {START_HIGH}"
            )
        for goal, limit in ("goal_position", "max_position"), ("goal_velocity", "max_speed"):
            if getattr(car, goal) > getattr(car, limit):
                raise ValueError(
                    f"a {goal} of {getattr(car, goal)} cannot be reached with a {limit} of "
                    f"{getattr(car, limit)}: make the car with a greater {limit}="
                )
        return car


class MountainCarEnv(ContinuousEnv):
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

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 30}  # noqa: RUF012
    rules: MountainCar
    force, gravity = Rule[float](), Rule[float]()
    goal_position, goal_velocity = Rule[float](), Rule[float]()
    min_position, max_position, max_speed = Fixed[float](), Fixed[float](), Fixed[float]()

    def __init__(
        self,
        render_mode: str | None = None,
        *,
        force: float = 0.001,
        gravity: float = 0.0025,
        goal_position: float = 0.5,
        goal_velocity: float = 0.0,
        min_position: float = -1.2,
        max_position: float = 0.5,
        max_speed: float = 0.07,
    ) -> None:
        limits = min_position, max_position, max_speed
        car = MountainCar(force, gravity, goal_position, goal_velocity, *limits).checked()
        self.min_position, self.max_position, self.max_speed = car[-3:]
        low, high = [car.min_position, -car.max_speed], [car.max_position, car.max_speed]
        super().__init__(car, low, high, len(ACTIONS), render_mode)

    @property
    def settings(self) -> dict[str, Any]:
        return self.rules._asdict()

    def get_keys_to_action(self) -> dict[Any, int]:
        """The arrow keys, for `gymnasium.utils.play`. It takes "" for no key, but refuses ()."""
        from pygame import K_LEFT, K_RIGHT

        return {"": 1, (K_LEFT,): 0, (K_RIGHT,): 2, (K_LEFT, K_RIGHT): 1}

    def _start_from(self, options: dict[str, Any]) -> Any:
        if self._gives_state(options, "low", "high"):
            return super()._start_from(options)
        low = checks.finite("low", options.get("low", START_LOW))
        high = checks.finite("high", options.get("high", START_HIGH))
        if not self.min_position <= low <= high <= self.max_position:
            raise ValueError(
                f"low and high must be in order, from {self.min_position} to {self.max_position}, "
                f"not {low} and {high}"
            )
        return low, high

    def _begin(self, given: Any, rng: np.random.Generator) -> None:
        if isinstance(given, tuple):
            self._state = self.blank_state()
            self.rules.park(self._state, given[0], given[1], rng)
        else:
            super()._begin(given, rng)

    def _text(self) -> str:
        position, velocity = self._state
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

    def picture(self) -> Surface:
        from tdgym.envs.drawing import mountain_car

        position, velocity = self._state
        return mountain_car.draw(self.rules, position, velocity, self.last_action)
