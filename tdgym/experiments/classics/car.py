"""The book's set-up for mountain car, which several figures share."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym.agents import Agent
from tdgym.wrappers import TileCoding


def car(limit: int = 20_000) -> TileCoding:
    return TileCoding(gym.make("tdgym/MountainCar-v0", limit), tilings=8, tiles=8)


def greedy(method: type[Agent], env: TileCoding, alpha: float, seed: int, **settings: Any) -> Agent:
    """An agent that explores by optimism alone. As in the book, `alpha` is α × 8."""
    settings |= {"epsilon": 0, "check_divergence": False}  # what diverges runs into the time limit
    return method(env, alpha / 8, seed=seed, **settings)


def early_steps(agents: list[Agent], runs: int, episodes: int) -> NDArray[np.float64]:
    """The mean length of the first episodes, by run and then by agent."""
    return np.transpose([agent.repeat(runs, episodes).lengths.mean(axis=1) for agent in agents])
