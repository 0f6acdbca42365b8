"""How an agent behaves: it explores around its values, or follows policies that it is given.

Each builds the policies that kernels hold, and calls any Python functions that those depend on.
"""

from typing import Any, NamedTuple

import numpy as np

from tdgym import jit
from tdgym.agents.policies.fixed import OffPolicy
from tdgym.agents.policies.given import GivenPolicy, check_coverage
from tdgym.agents.policies.policy import Policy
from tdgym.agents.policies.ranked import EpsilonGreedy, Guided, Softmax, new_ranking
from tdgym.agents.values.weights import Values
from tdgym.splitmix import Random


class Exploring(NamedTuple):
    """For control. `rate` is the scheduler of ε, or of the temperature."""

    rate: Any
    softmax: bool
    behavior: GivenPolicy
    n_actions: int

    def policy(self, values: Values, random: Random, learning: bool) -> Policy:
        ranking = new_ranking(values, self.n_actions)
        if learning and self.behavior.given is not None:
            return Guided(ranking, self.behavior.compiled(random), random)
        if self.softmax:
            return Softmax(ranking, self.rate.schedule, random, jit.small(np.zeros(self.n_actions)))
        return EpsilonGreedy(ranking, self.rate.schedule, random)

    def consult_to_learn(self, observation: Any, steps: int) -> None:
        self.rate.consult(steps)
        self.behavior.consult(observation)

    def consult_to_play(self, policy: Any, observation: Any, explore: bool) -> None:
        if explore:
            self.rate.consult(self.rate.schedule.clock.steps)


class Following:
    """For prediction. With a `behavior`, its choices are weighed by importance for the target."""

    def __init__(self, target: GivenPolicy, behavior: GivenPolicy) -> None:
        self.target, self.behavior = target, behavior
        if behavior.given is not None and not (callable(target.given) or callable(behavior.given)):
            check_coverage(target.table, behavior.table)

    def policy(self, values: Values, random: Random, learning: bool) -> Policy:
        target = self.target.compiled(random, shared=learning)
        if learning and self.behavior.given is not None:
            return OffPolicy(target, self.behavior.compiled(random), random)
        return target

    def consult_to_learn(self, observation: Any, steps: int) -> None:
        self.target.consult(observation)
        self.behavior.consult(observation)
        if self.behavior.given is not None and len(self.target.table) == len(self.behavior.table):
            check_coverage(self.target.table, self.behavior.table)

    def consult_to_play(self, policy: Any, observation: Any, explore: bool) -> None:
        self.target.consult(observation, policy.table)
