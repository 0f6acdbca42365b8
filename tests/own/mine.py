"""What a user might write: rules, a task, an encoder and a Tetris feature."""

import gymnasium as gym

from tdgym.agents import Control, Learned, Prediction, Weights
from tdgym.envs import Task
from tdgym.wrappers import Encoder


class QRC(Control):
    beta: float = 1.0
    h: Weights
    total: Learned = 0.0

    def update(self, step):
        w, h, x, a = self.w, self.h, step.x, step.action
        best = w.best(step.x_next)
        delta = step.reward + step.discount * w.value(step.x_next, best) - w.value(x, a)
        guess = h.value(x, a)
        w.add(step.alpha * delta, x, a)
        w.add(-step.alpha * step.discount * guess, step.x_next, best)
        h.scale(1 - step.alpha * self.beta)
        h.add(step.alpha * (delta - guess), x, a)
        self.total += abs(delta)
        return delta


class TD0(Prediction):
    def update(self, step):
        delta = step.reward + step.discount * self.w.value(step.x_next) - self.w.value(step.x)
        self.w.add(step.alpha * step.rho * delta, step.x)
        return delta


class Corridor(Task):
    length: int = 20
    slip: float = 0.1

    def spaces(self):
        return gym.spaces.Discrete(self.length), gym.spaces.Discrete(2)

    def start(self, state, rng):
        state[0] = 0

    def move(self, state, action, rng):
        right = (action == 1) != (rng.random() < self.slip)
        state[0] = max(0, state[0] + (1 if right else -1))
        return -1.0, state[0] == self.length - 1


Corridor.register("me/Corridor-v0", max_episode_steps=500)


def sign(observation, out):
    out[0] = observation[1] > 0


def direction(env):
    return Encoder(env, sign, gym.spaces.Discrete(2))


def my_holes(board):
    count = 0
    for column in range(board.width):
        for row in range(board.heights[column]):
            count += not board.filled(row, column)
    return count
