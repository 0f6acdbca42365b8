"""The cart and pole of Barto, Sutton and Anderson (1983), as `CartPole-v1` has it."""

from math import cos, sin
from typing import Any, ClassVar

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.twins.twin import Twin


class CartPole(Twin):
    """The state is the cart's place and speed, the pole's angle and spin, and whether it fell."""

    gravity: float
    masspole: float
    total_mass: float
    length: float
    polemass_length: float
    force_mag: float
    tau: float
    kinematics_integrator: str
    theta_threshold_radians: float
    x_threshold: float
    penalises: bool = False
    state_size: ClassVar = 5

    @classmethod
    def terms(cls, env: Any) -> dict[str, Any]:
        named = {name: getattr(env, name) for name in cls._settings() if name != "penalises"}
        return named | {"penalises": bool(env._sutton_barto_reward)}

    def start(self, state: State, rng: np.random.Generator) -> None:
        for i in range(4):
            state[i] = rng.uniform(-0.05, 0.05)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        place, speed, angle, spin = state[0], state[1], state[2], state[3]
        mass, tau = self.total_mass, self.tau
        push = self.force_mag if action == 1 else -self.force_mag
        across, up = sin(angle), cos(angle)
        drive = (push + self.polemass_length * (spin * spin) * across) / mass
        inertia = self.length * (4 / 3 - self.masspole * (up * up) / mass)
        turning = (self.gravity * across - up * drive) / inertia
        state[1] = speed + tau * (drive - self.polemass_length * turning * up / mass)
        state[3] = spin + tau * turning
        if self.kinematics_integrator != "euler":
            speed, spin = state[1], state[3]
        state[0], state[2] = place + tau * speed, angle + tau * spin
        over = abs(state[0]) > self.x_threshold or abs(state[2]) > self.theta_threshold_radians
        state[4] = over
        return (-1.0 if over else 0.0) if self.penalises else 1.0, over

    def read(self, env: Any) -> State:
        return [*env.state, env.steps_beyond_terminated is not None]

    def write(self, state: State, env: Any, action: Any) -> None:
        env.state, env.steps_beyond_terminated = np.array(state[:4]), 0 if state[4] else None

    def anywhere(self, state: State, rng: np.random.Generator) -> None:
        state[:4] = rng.uniform(-1, 1, 4) * [self.x_threshold, 3, self.theta_threshold_radians, 3]
