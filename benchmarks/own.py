"""A user's own rule, task, encoder and Tetris feature, each beside its fastest counterpart."""

import math
from statistics import median
from typing import Any

import gymnasium as gym
import numba
import numpy as np

from benchmarks.report import rounded, table
from benchmarks.speed import car, learning
from benchmarks.timing import Work, measure, rate
from tdgym.agents import Control, Controller, Sarsa, Step, Weights
from tdgym.envs import Task
from tdgym.wrappers import AfterstateFeatures, Encoder, StateAggregation, TileCoding

STEPS = 3_000_000


class MySarsa(Control):
    lam: float = 0.9

    def update(self, step: Step) -> float:
        w = self.w
        q_next = w.value(step.x_next, step.action_next)
        delta = step.reward + step.discount * q_next - w.value(step.x, step.action)
        w.replace(1.0, step.x, step.action)
        w.add_traces(step.alpha * delta)
        w.decay(step.discount * self.lam)
        return delta


class QRC(Control):
    beta: float = 1.0
    h: Weights

    def update(self, step: Step) -> float:
        w, h, x, a = self.w, self.h, step.x, step.action
        best = w.best(step.x_next)
        delta = step.reward + step.discount * w.value(step.x_next, best) - w.value(x, a)
        guess = h.value(x, a)
        w.add(step.alpha * delta, x, a)
        w.add(-step.alpha * step.discount * guess, step.x_next, best)
        h.scale(1 - step.alpha * self.beta)
        h.add(step.alpha * (delta - guess), x, a)
        return delta


@numba.njit(error_model="numpy")
def qrc_by_hand(steps: int, w: Any, h: Any, rng: Any, alpha: float = 0.03) -> int:
    """The same on the car, with 8×8×8 tiles and ε = 0.1. It too puts off the scaling of h."""
    x, x_next, q = np.zeros(8, np.uint64), np.zeros(8, np.uint64), np.zeros(3)
    position, velocity, scale, action, fresh = -0.5, 0.0, 1.0, 0, True
    for _ in range(steps):
        if not fresh:
            velocity += 0.001 * (action - 1) - 0.0025 * math.cos(3 * position)
            velocity = min(max(velocity, -0.07), 0.07)
            position = min(position + velocity, 0.5)
            if position <= -1.2:
                position, velocity = -1.2, 0.0
        across, up = int((position + 1.2) * (64 / 1.7)), int((velocity + 0.07) * (64 / 0.14))
        q[:] = 0
        for k in range(8):
            x_next[k] = 81 * k + 9 * ((across + k) >> 3) + ((up + (3 * k & 7)) >> 3)
            for a in range(3):
                q[a] += w[x_next[k], a]
        best, ended = q.argmax(), position >= 0.5
        if not fresh:
            discount, value, guess = 0.0 if ended else 1.0, 0.0, 0.0
            for k in range(8):
                value, guess = value + w[x[k], action], guess + h[x[k], action]
            delta, guess = discount * q[best] - 1 - value, guess * scale
            scale *= 1 - alpha
            if scale < 1e-200:
                h *= scale
                scale = 1.0
            correction = alpha * (delta - guess) / scale
            for k in range(8):
                w[x[k], action] += alpha * delta
                w[x_next[k], best] -= alpha * discount * guess
                h[x[k], action] += correction
        action = int(3 * rng.random()) if rng.random() < 0.1 else best
        x, x_next, fresh = x_next, x, ended
        if ended:
            position, velocity = rng.uniform(-0.6, -0.4), 0.0
    h *= scale
    return steps


class MyCar(Task):
    def spaces(self) -> Any:
        return gym.spaces.Box(
            np.float32([-1.2, -0.07]), np.float32([0.5, 0.07])
        ), gym.spaces.Discrete(3)

    def start(self, state: Any, rng: Any) -> None:
        state[0] = rng.uniform(-0.6, -0.4)

    def move(self, state: Any, action: int, rng: Any) -> tuple[float, bool]:
        velocity = state[1] + 0.001 * (action - 1) - 0.0025 * math.cos(3 * state[0])
        state[1] = min(max(velocity, -0.07), 0.07)
        state[0] = min(state[0] + state[1], 0.5)
        if state[0] <= -1.2:
            state[0], state[1] = -1.2, 0.0
        return -1.0, state[0] >= 0.5


def cell(observation: Any, out: Any) -> None:
    across, up = (observation[0] + 1.2) / 1.7, (observation[1] + 0.07) / 0.14
    out[0] = 10 * min(int(10 * across), 9) + min(int(10 * up), 9)


def my_holes(board: Any) -> int:
    count = 0
    for column in range(board.width):
        for row in range(board.heights[column]):
            count += not board.filled(row, column)
    return count


def playing(holes: Any) -> Work:
    features = [
        "landing_height",
        "eroded_cells",
        "row_transitions",
        "column_transitions",
        holes,
        "wells",
    ]
    env = AfterstateFeatures(gym.make("tdgym/Tetris-v0", height=10), features)
    player = Controller(env, [-1, 1, -1, -1, -4, -1])
    return lambda: player.evaluate(30).lengths.sum()


def main() -> None:
    MyCar.register("me/Car-v0", max_episode_steps=10_000)
    mine, ours = MySarsa(car(), seed=0), Sarsa(car(), lam=0.9, seed=0)
    tables = *np.zeros((2, 648, 3)), np.random.default_rng(0)
    cells = Encoder(car().env, cell, gym.spaces.Discrete(100)), StateAggregation(car().env)
    pairs = {
        "Sarsa(λ), beside ours": (learning(mine), learning(ours)),
        "QRC, beside one hand-written Numba function": (
            learning(QRC(car(), 0.03, epsilon=0.1, seed=0)),
            lambda: qrc_by_hand(STEPS, *tables),
        ),
        "The car as a `Task`, beside ours": (
            learning(Sarsa(TileCoding(gym.make("me/Car-v0")), seed=0)),
            learning(Sarsa(car(), seed=0)),
        ),
        "A grid as an `Encoder`, beside ours": [learning(Sarsa(env, seed=0)) for env in cells],
        "A count of holes in `evaluate`, beside ours": (playing(my_holes), playing("holes")),
    }
    rows = []
    for name, (own, other) in pairs.items():
        own(), other()
        ratio = median(rate(own) / rate(other) for _ in range(7))
        rows.append([name, *map(rounded, measure(own)), f"{ratio:.2f}"])
    print(table(["A user's", "Per second", "In G", "Ratio"], rows))
    both = (cls(car(), lam=0.9, seed=1).learn(10**6) for cls in (MySarsa, Sarsa))
    same = np.array_equal(*(agent.weights for agent in both))
    print(f"The same weights: {same}. The same games: {playing(my_holes)() == playing('holes')()}.")
