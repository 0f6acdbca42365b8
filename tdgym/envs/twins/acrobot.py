"""The two-link arm of Sutton and Barto (1st edition, section 11.3), as `Acrobot-v1` has it."""

from math import cos, pi, pow, sin
from typing import Any, ClassVar

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.twins.cars import single
from tdgym.envs.twins.twin import Twin

GRAVITY = 9.8

type Point = tuple[float, float, float, float]  # the two angles, and their spins


def ahead(point: Point, time: float, rate: Point) -> Point:
    return (
        point[0] + time * rate[0],
        point[1] + time * rate[1],
        point[2] + time * rate[2],
        point[3] + time * rate[3],
    )


def wrapped(angle: float) -> float:
    while angle > pi:
        angle -= 2 * pi
    while angle < -pi:
        angle += 2 * pi
    return angle


class Acrobot(Twin):
    dt: float
    LINK_LENGTH_1: float
    LINK_MASS_1: float
    LINK_MASS_2: float
    LINK_COM_POS_1: float
    LINK_COM_POS_2: float
    LINK_MOI: float
    MAX_VEL_1: float
    MAX_VEL_2: float
    AVAIL_TORQUE: tuple[float, ...]
    torque_noise_max: float
    book_or_nips: str
    state_size: ClassVar = 4

    def start(self, state: State, rng: np.random.Generator) -> None:
        for i in range(4):
            state[i] = single(rng.uniform(-0.1, 0.1))

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        torque, dt = 1.0 * self.AVAIL_TORQUE[action], self.dt
        if self.torque_noise_max > 0:
            torque += rng.uniform(-self.torque_noise_max, self.torque_noise_max)

        # One step of Runge and Kutta's method.
        point = state[0], state[1], state[2], state[3]
        total = rate = self.rates(point, torque)
        for stage in range(3):
            rate = self.rates(ahead(point, dt if stage == 2 else dt / 2, rate), torque)
            total = ahead(total, 1.0 if stage == 2 else 2.0, rate)
        upper, lower, upper_spin, lower_spin = ahead(point, dt / 6, total)

        state[0], state[1] = wrapped(upper), wrapped(lower)
        state[2] = min(max(upper_spin, -self.MAX_VEL_1), self.MAX_VEL_1)
        state[3] = min(max(lower_spin, -self.MAX_VEL_2), self.MAX_VEL_2)
        over = -cos(state[0]) - cos(state[1] + state[0]) > 1
        return 0.0 if over else -1.0, over

    def rates(self, point: Point, torque: float) -> Point:
        """The equations of motion, with the book's names for their terms."""
        theta1, theta2, spin1, spin2 = point
        m1, m2, l1, inertia = self.LINK_MASS_1, self.LINK_MASS_2, self.LINK_LENGTH_1, self.LINK_MOI
        c1, c2, bend, swing = self.LINK_COM_POS_1, self.LINK_COM_POS_2, cos(theta2), sin(theta2)
        d1 = m1 * (c1 * c1) + m2 * (l1 * l1 + c2 * c2 + 2 * l1 * c2 * bend) + inertia + inertia
        d2 = m2 * (c2 * c2 + l1 * c2 * bend) + inertia
        phi2 = m2 * c2 * GRAVITY * cos(theta1 + theta2 - pi / 2)
        phi1 = (
            -m2 * l1 * c2 * pow(spin2, self.TWO) * swing - 2 * m2 * l1 * c2 * spin2 * spin1 * swing
        )
        phi1 = phi1 + (m1 * c1 + m2 * l1) * GRAVITY * cos(theta1 - pi / 2) + phi2
        force = torque + d2 / d1 * phi1
        if self.book_or_nips != "nips":
            force -= m2 * l1 * c2 * pow(spin1, self.TWO) * swing
        second = (force - phi2) / (m2 * (c2 * c2) + inertia - pow(d2, self.TWO) / d1)
        return spin1, spin2, -(d2 * second + phi1) / d1, second

    def observe(self, state: State, out: Any) -> None:
        out[0], out[1], out[2], out[3] = cos(state[0]), sin(state[0]), cos(state[1]), sin(state[1])
        out[4], out[5] = state[2], state[3]

    def write(self, state: State, env: Any, action: Any) -> None:
        env.state = np.array(state)

    def anywhere(self, state: State, rng: np.random.Generator) -> None:
        state[:] = rng.uniform(-1, 1, 4) * [pi, pi, self.MAX_VEL_1, self.MAX_VEL_2 / 2]
