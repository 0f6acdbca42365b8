"""The policies that follow action values."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.policies.fixed import Fixed
from tdgym.agents.policies.policy import draw
from tdgym.agents.values.features import Features
from tdgym.agents.values.weights import Values, rank
from tdgym.splitmix import Random

LOWEST = float(np.finfo(np.float64).min)


@jit.trusted
class Ranking(NamedTuple):
    """The action values of the last observation looked at, with -inf for illegal actions."""

    values: Values
    q: NDArray[np.float64]  # and after those, the highest
    n_actions: int

    def best(self, x: Features) -> int:
        best, self.q[self.n_actions] = rank(self.values, x, self.q, self.n_actions)
        return best

    def is_greedy(self, action: int) -> bool:
        return bool(self.q[action] >= self.q[self.n_actions])


def new_ranking(values: Values, n_actions: int) -> Ranking:
    return Ranking(values, jit.small(np.zeros(n_actions + 1)), jit.Static(n_actions))


@jit.trusted
class Best(NamedTuple):
    """Always takes the first of the best actions. It is for playing, not for learning."""

    ranking: Ranking
    random: Random

    def choose(self, x: Features) -> int:
        return self.ranking.best(x)

    def best(self, x: Features) -> int:
        return self.ranking.best(x)


@jit.trusted
class EpsilonGreedy(NamedTuple):
    """Takes an action of highest value, except that with probability ε it takes any."""

    ranking: Ranking
    epsilon: Any
    random: Random

    def choose(self, x: Features) -> int:
        epsilon, q = self.epsilon.now(), self.ranking.q
        explore = epsilon > 0 and self.random.random() < epsilon
        best = self.best(x)
        bar = LOWEST if explore else q[best]
        candidates = 0
        for action in range(self.ranking.n_actions):
            candidates += q[action] >= bar
        if candidates > 1:
            skip = self.random.integers(candidates)
            for action in range(self.ranking.n_actions):
                skip -= q[action] >= bar
                if skip < 0:
                    return action
        return best

    def outlook(self, chosen: int) -> tuple[float, float]:
        total, count, highest, epsilon = 0.0, 0, -np.inf, self.epsilon.now()
        for action in range(self.ranking.n_actions):
            q = self.ranking.q[action]
            if q > -np.inf:
                total, count, highest = total + q, count + 1, max(highest, q)
        return self.ranking.q[chosen], (1 - epsilon) * highest + epsilon * total / count

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def at_end(self, x: Features) -> int:
        return 0

    def judge(self, x: Features, action: int) -> tuple[float, bool]:
        return 1.0, self.ranking.is_greedy(action)


@jit.trusted
class Softmax(NamedTuple):
    """Takes each action with a probability in proportion to exp(q / temperature)."""

    ranking: Ranking
    temperature: Any
    random: Random
    odds: NDArray[np.float64]

    def choose(self, x: Features) -> int:
        q, temperature = self.ranking.q, self.temperature.now()
        highest = q[self.best(x)]
        for action in range(self.ranking.n_actions):
            self.odds[action] = math.exp((q[action] - highest) / temperature)
        return draw(self.odds, self.ranking.n_actions, self.random)

    def outlook(self, chosen: int) -> tuple[float, float]:
        weighted, total = 0.0, 0.0
        for action in range(self.ranking.n_actions):
            if self.odds[action] > 0:
                weighted += self.odds[action] * self.ranking.q[action]
                total += self.odds[action]
        return self.ranking.q[chosen], weighted / total

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def at_end(self, x: Features) -> int:
        return 0

    def judge(self, x: Features, action: int) -> tuple[float, bool]:
        return 1.0, self.ranking.is_greedy(action)


@jit.trusted
class Guided(NamedTuple):
    """Follows a fixed policy, and notes whether its choices are greedy."""

    ranking: Ranking
    behavior: Fixed
    random: Random

    def choose(self, x: Features) -> int:
        self.best(x)
        return self.behavior.choose(x)

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def at_end(self, x: Features) -> int:
        return 0

    def judge(self, x: Features, action: int) -> tuple[float, bool]:
        return 1.0, self.ranking.is_greedy(action)

    def outlook(self, chosen: int) -> tuple[float, float]:
        return self.ranking.q[chosen], np.nan
