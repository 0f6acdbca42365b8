"""How agents choose actions. Actions count from 0 here, whatever their space starts at."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.learning.schedules import Schedule
from tdgym.agents.values.features import Features
from tdgym.agents.values.weights import Values
from tdgym.splitmix import Random

LOWEST = float(np.finfo(np.float64).min)

LEARNING, PREDICTING = range(2)  # an agent's random streams


class Policy(Protocol):
    """A way of choosing, as a `jit.trusted`."""

    @property
    def legal(self) -> NDArray[np.bool_]:
        """The actions to choose among. At least one is True."""

    @property
    def random(self) -> Random:
        """The source of its random choices."""

    def choose(self, x: Features) -> int:
        """An action to learn from."""

    def best(self, x: Features) -> int:
        """The first of the best actions."""

    def rho(self, x: Features, action: int) -> float:
        """How much the choice just made counts for an off-policy method's target policy."""


@jit.trusted
class Ranking(NamedTuple):
    """The action values of the last observation looked at, with -inf for illegal actions."""

    values: Values
    q: NDArray[np.float64]
    legal: NDArray[np.bool_]
    n_actions: int

    def best(self, x: Features) -> int:
        self.values.look(x)
        best, highest = 0, -np.inf
        for action in range(self.n_actions):
            legal = self.legal[action] and x.allows(action)
            q = self.q[action] = self.values.output(x, action) if legal else -np.inf
            best = max(best, action * (q > highest))  # a branch here would often be mispredicted
            highest = max(highest, q)
        return best

    def is_greedy(self, action: int) -> float:
        better = 0
        for other in range(self.n_actions):
            better += self.q[other] > self.q[action]
        return 0.0 if better else 1.0


def new_ranking(values: Values, n_actions: int) -> Ranking:
    q = jit.small(np.zeros(n_actions))
    return Ranking(values, q, all_legal(n_actions), jit.Static(n_actions))


@jit.trusted
class Best(NamedTuple):
    """Always takes the first of the best actions."""

    ranking: Ranking
    legal: NDArray[np.bool_]
    random: Random

    def choose(self, x: Features) -> int:
        return self.ranking.best(x)

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def rho(self, x: Features, action: int) -> float:
        return 1.0


@jit.trusted
class EpsilonGreedy(NamedTuple):
    """Takes an action of highest value, except that with probability ε it takes any."""

    ranking: Ranking
    epsilon: Schedule
    legal: NDArray[np.bool_]
    random: Random

    def choose(self, x: Features) -> int:
        epsilon, q = self.epsilon.now(), self.ranking.q
        explore = epsilon > 0 and self.random.uniform() < epsilon
        best = self.best(x)
        bar = LOWEST if explore else q[best]
        candidates = 0
        for action in range(self.ranking.n_actions):
            candidates += q[action] >= bar
        if candidates > 1:
            skip = self.random.below(candidates)
            for action in range(self.ranking.n_actions):
                skip -= q[action] >= bar
                if skip < 0:
                    return action
        return best

    def expected(self) -> float:
        """The mean action value of the last choice, under the policy."""
        total, count, highest, epsilon = 0.0, 0, -np.inf, self.epsilon.now()
        for action in range(self.ranking.n_actions):
            q = self.ranking.q[action]
            if q > -np.inf:
                total, count, highest = total + q, count + 1, max(highest, q)
        return (1 - epsilon) * highest + epsilon * total / count

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def rho(self, x: Features, action: int) -> float:
        return self.ranking.is_greedy(action)


@jit.inline
def draw(odds: NDArray[np.float64], n_actions: int, random: Random) -> int:
    """An action, with a probability in proportion to its odds."""
    total, chosen = 0.0, 0
    for action in range(n_actions):
        total += odds[action]
    left = random.uniform() * total
    for action in range(n_actions):
        if left >= 0 and odds[action] > 0:
            chosen, left = action, left - odds[action]
    return chosen


@jit.trusted
class Softmax(NamedTuple):
    """Takes each action with a probability in proportion to exp(q / temperature)."""

    ranking: Ranking
    temperature: Schedule
    legal: NDArray[np.bool_]
    random: Random
    odds: NDArray[np.float64]

    def choose(self, x: Features) -> int:
        q, temperature = self.ranking.q, self.temperature.now()
        highest = q[self.best(x)]
        for action in range(self.ranking.n_actions):
            self.odds[action] = math.exp((q[action] - highest) / temperature)
        return draw(self.odds, self.ranking.n_actions, self.random)

    def expected(self) -> float:
        """The mean action value of the last choice, under the policy."""
        weighted, total = 0.0, 0.0
        for action in range(self.ranking.n_actions):
            if self.odds[action] > 0:
                weighted += self.odds[action] * self.ranking.q[action]
                total += self.odds[action]
        return weighted / total

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def rho(self, x: Features, action: int) -> float:
        return self.ranking.is_greedy(action)


@jit.trusted
class Fixed(NamedTuple):
    """Draws from given probabilities: one row for all observations, or one row for each.

    Masked actions are left out. If that leaves no probability, the legal ones are equally likely.
    """

    table: NDArray[np.float64]
    legal: NDArray[np.bool_]
    random: Random
    odds: NDArray[np.float64]
    n_actions: int

    def weigh(self, x: Features) -> float:
        """Work out the odds of the actions, and return their sum."""
        row, total = x.feature(0) if len(self.table) > 1 else np.uint64(0), 0.0
        for action in range(self.n_actions):
            self.odds[action] = self.table[row, action] * self.legal[action]
            total += self.odds[action]
        if total == 0:
            for action in range(self.n_actions):
                self.odds[action] = self.legal[action]
                total += self.odds[action]
        return total

    def chance(self, x: Features, action: int) -> float:
        total = self.weigh(x)
        return float(self.odds[action] / total)

    def choose(self, x: Features) -> int:
        if self.n_actions == 1:
            return 0
        self.weigh(x)
        return draw(self.odds, self.n_actions, self.random)

    def best(self, x: Features) -> int:
        self.weigh(x)
        best = 0
        for action in range(self.n_actions):
            if self.odds[action] > self.odds[best]:
                best = action
        return best

    def rho(self, x: Features, action: int) -> float:
        return 1.0


@jit.trusted
class OffPolicy(NamedTuple):
    """Follows one fixed policy, and weighs its choices by importance for another."""

    target: Fixed
    behavior: Fixed
    legal: NDArray[np.bool_]
    random: Random

    def choose(self, x: Features) -> int:
        return self.behavior.choose(x)

    def best(self, x: Features) -> int:
        return self.target.best(x)

    def rho(self, x: Features, action: int) -> float:
        return self.target.chance(x, action) / self.behavior.chance(x, action)


@jit.trusted
class Guided(NamedTuple):
    """Follows a fixed policy, and notes whether its choices are greedy."""

    ranking: Ranking
    behavior: Fixed
    legal: NDArray[np.bool_]
    random: Random

    def choose(self, x: Features) -> int:
        self.best(x)
        return self.behavior.choose(x)

    def best(self, x: Features) -> int:
        return self.ranking.best(x)

    def rho(self, x: Features, action: int) -> float:
        return self.ranking.is_greedy(action)


def all_legal(n_actions: int) -> NDArray[Any]:
    return jit.small(np.ones(n_actions, bool))
