"""What the agents that learn the state values of a given policy have in common."""

from typing import Any

from gymnasium.spaces import Discrete

from tdgym.agents.agent import Agent
from tdgym.agents.following import FollowingAgent
from tdgym.agents.policies.choices import OffPolicy, Policy, all_legal
from tdgym.agents.policies.given import GivenPolicy, check_coverage
from tdgym.agents.values.weights import Values
from tdgym.agents.vector import AnyEnv
from tdgym.splitmix import Random

STEADY_STEPS_A_STATE = 100


class PredictionAgent(Agent):
    """An agent that learns the value of each observation under a given policy.

    Args:
        policy: By default uniform. Or the probability of each action, a table of them with a row
            for each `Discrete` observation, or a function from an observation to either an action
            or the probabilities.
    """

    _controls = False

    def __init__(
        self, env: AnyEnv, alpha: Any = None, *, policy: Any = None, **options: Any
    ) -> None:
        self._policy = GivenPolicy("policy", policy, env)
        super().__init__(env, alpha, **options)

    @property
    def policy(self) -> Any:
        """The policy whose values are learned. It can be set."""
        return self._policy.given

    @policy.setter
    def policy(self, policy: Any) -> None:
        self._set_policy(GivenPolicy("policy", policy, self.env))

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "policy": self._policy.setting}

    def _default_steady(self) -> int:
        # A step teaches a table about one state only, so a large one needs its first pace longer.
        states = self._features.size if isinstance(self._features.space, Discrete) else 0
        return max(super()._default_steady(), STEADY_STEPS_A_STATE * states)

    def _set_policy(self, policy: GivenPolicy) -> None:
        self._policy = policy
        self._renew_policies()

    def _new_policy(self, values: Values, random: Random, learning: bool) -> Policy:
        return self._policy.compiled(all_legal(self._n_actions), random, shared=learning)

    def _consult_learner(self, observation: Any, steps: int) -> None:
        self._policy.consult(observation)

    def _consult_player(self, policy: Any, observation: Any, explore: bool) -> None:
        self._policy.consult(observation, policy.table)


class OffPolicyAgent(FollowingAgent, PredictionAgent):
    """A prediction agent that weighs what it learns from a `behavior` by importance."""

    def _check_behavior(self, behavior: GivenPolicy) -> None:
        _check_tables(self._policy, behavior)

    def _set_policy(self, policy: GivenPolicy) -> None:
        _check_tables(policy, self._behavior)
        super()._set_policy(policy)

    def _new_policy(self, values: Values, random: Random, learning: bool) -> Policy:
        if not learning or self.behavior is None:
            return super()._new_policy(values, random, learning)
        legal = all_legal(self._n_actions)
        target, behavior = (each.compiled(legal, random) for each in (self._policy, self._behavior))
        return OffPolicy(target, behavior, legal, random)

    def _consult_learner(self, observation: Any, steps: int) -> None:
        super()._consult_learner(observation, steps)
        if self.behavior is not None and len(self._policy.table) == len(self._behavior.table):
            check_coverage(self._policy.table, self._behavior.table)


def _check_tables(target: GivenPolicy, behavior: GivenPolicy) -> None:
    if behavior.given is not None and not (callable(target.given) or callable(behavior.given)):
        check_coverage(target.table, behavior.table)
