"""Rates in CPU time, and the yardstick G."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import gymnasium as gym
import numpy as np

# Does some work, and returns how many steps, observations or updates that was.
type Work = Callable[[], int]


def rate(work: Work) -> float:
    started = time.process_time()
    return work() / (time.process_time() - started)


def random_steps(env: gym.Env[Any, Any], steps: int) -> Work:
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    env.reset(seed=0)

    def work() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return work


def measure(work: Work, rounds: int = 5) -> tuple[float, float]:
    """The median rate, and the median of its ratio to G, which is timed in turn with it."""
    yardstick = random_steps(gym.make("MountainCar-v0"), 20_000)
    work()  # compiles, and gets past the first long episodes
    pairs = [(rate(work), rate(yardstick)) for _ in range(rounds)]
    return median(ours for ours, _ in pairs), median(ours / g for ours, g in pairs)
