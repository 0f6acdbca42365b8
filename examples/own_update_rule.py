"""An agent that keeps its own weights in NumPy: Double Q-learning, as a `PlainAgent`."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.agents import PlainAgent
from tdgym.wrappers import TileCoding


class DoubleQ(PlainAgent):
    """Two sets of weights, each of which values the action that the other thinks best."""

    def __init__(self, env: gym.Env, alpha: float, seed: int) -> None:
        super().__init__(env)
        tiles = env.observation_space.nvec
        self.first = tiles.cumsum() - tiles  # the number of each tiling's first feature
        self.w = np.zeros((2, tiles.sum(), env.action_space.n))
        self.alpha, self.rng = alpha, np.random.default_rng(seed)

    def q(self, observation: np.ndarray) -> np.ndarray:
        return self.w[:, observation + self.first].sum(axis=-2)

    def predict(self, observation: np.ndarray, state: Any = None, **options: Any) -> tuple:
        return self.q(observation).sum(axis=0).argmax(axis=-1), state

    def act(self, observation: np.ndarray, info: Any = None) -> int:
        self.last = observation, int(self.predict(observation)[0])
        return self.last[1]

    def observe(self, observation: np.ndarray, reward: float, terminated: bool, *rest: Any) -> None:
        (s, a), i, q_next = self.last, self.rng.integers(2), self.q(observation)
        target = reward + (0 if terminated else q_next[1 - i, q_next[i].argmax()])
        self.w[i, s + self.first, a] += self.alpha * (target - self.q(s)[i, a])


def main(steps: int = 100_000) -> float:
    env = TileCoding(gym.make("tdgym/MountainCar-v0"))
    agent = DoubleQ(env, alpha=0.5 / 8, seed=0).learn(steps, seed=0)
    return agent.evaluate(10, max_steps=1000).returns.mean()


if __name__ == "__main__":
    print(f"mean return: {main():.1f}")
