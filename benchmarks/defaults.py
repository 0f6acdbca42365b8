"""How Sarsa's default settings compare with their neighbours, on tasks that they were tuned on."""

from typing import Any

import gymnasium as gym
import numpy as np
from joblib import Parallel, delayed

from benchmarks.learning import POLE, plain
from benchmarks.report import interval, table
from tdgym.agents import Automatic, Fading, Sarsa
from tdgym.wrappers import TileCoding

STEPS, EPISODES, SEEDS = 2_000_000, 200, range(1000, 1008)
TASKS = {
    "FrozenLake8x8-v1": plain,
    "CliffWalkingSlippery-v1": plain,
    "Taxi-v4": plain,
    "CartPole-v1": POLE,
    "MountainCar-v0": TileCoding,
}
CHANGES: list[dict[str, Any]] = [
    {},
    *({"lam": lam} for lam in (0, 0.9)),
    *({"epsilon": epsilon} for epsilon in (0.1, Fading(0.15, 7000))),
    *({"alpha": Automatic(0.25, steady)} for steady in (1000, STEPS)),
]


def greedy_return(task: str, seed: int, **settings: Any) -> float:
    agent = Sarsa(TASKS[task](gym.make(task)), seed=seed, **settings)
    return float(agent.learn(STEPS).evaluate(EPISODES, seed, max_steps=1000).returns.mean())


def main() -> None:
    rows = []
    for change in CHANGES:
        runs = (delayed(greedy_return)(task, seed, **change) for task in TASKS for seed in SEEDS)
        returns = np.reshape(Parallel(n_jobs=-1)(runs), (len(TASKS), -1))
        name = ", ".join(f"`{key}={value}`" for key, value in change.items()) or "defaults"
        rows.append([name, *map(interval, returns)])
    print(table(["Sarsa with", *TASKS], rows))
