"""Random ergodic chains, to try theorems on."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdgym import checks
from tdgym.wrappers import FeatureTable

MAX_STATES = 2000


class RandomChain(gym.Env[int, int]):
    """A chain that never ends, in which any state can follow any other, most of them rarely."""

    def __init__(self, n_states: int, rng: np.random.Generator) -> None:
        self.observation_space = gym.spaces.Discrete(n_states)  # type: ignore[assignment]
        self.action_space = gym.spaces.Discrete(1)  # type: ignore[assignment]
        self.initial_state_distrib = np.full(n_states, 1 / n_states)
        self._chances = 0.99 * rng.dirichlet(self.initial_state_distrib, n_states) + 0.01 / n_states
        self._rewards: list[float] = rng.normal(size=n_states).tolist()
        self.P = {
            s: {0: [(chance, after, self._rewards[s], False) for after, chance in enumerate(row)]}
            for s, row in enumerate(self._chances.tolist())
        }

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.s = int(self.np_random.integers(len(self.P)))
        return self.s, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        reward = self._rewards[self.s]
        self.s = int(self.np_random.choice(len(self.P), p=self._chances[self.s]))
        return self.s, reward, False, False, {}


def random_chain(n_states: int = 30, n_features: int = 5, seed: int | None = 0) -> FeatureTable:
    """A random ergodic chain with Gaussian rewards, wrapped in Gaussian features."""
    n = checks.whole("n_states", n_states, high=MAX_STATES)
    rng = np.random.default_rng(checks.seed(seed))
    shape = n, checks.whole("n_features", n_features, high=MAX_STATES)
    return FeatureTable(RandomChain(n, rng), rng.normal(size=shape))
