"""What the agents that can follow a policy other than their own have in common."""

from typing import Any

from tdgym.agents.agent import Agent
from tdgym.agents.policies.given import GivenPolicy
from tdgym.agents.vector import AnyEnv


class FollowingAgent(Agent):
    """An agent that can learn from the choices of a given policy.

    Args:
        behavior: That policy, in any form that `PredictionAgent` lists. By default, its own.
    """

    def __init__(
        self, env: AnyEnv, alpha: Any = None, *, behavior: Any = None, **options: Any
    ) -> None:
        self._behavior = GivenPolicy("behavior", behavior, env)
        super().__init__(env, alpha, **options)
        self._check_behavior(self._behavior)

    @property
    def behavior(self) -> Any:
        """The policy that is followed, or None if that is the agent's own. It can be set."""
        return self._behavior.given

    @behavior.setter
    def behavior(self, behavior: Any) -> None:
        checked = GivenPolicy("behavior", behavior, self.env)
        self._check_behavior(checked)
        self._behavior = checked
        self._renew_policies()

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "behavior": self._behavior.setting}

    def _check_behavior(self, behavior: GivenPolicy) -> None:
        """Refuse one that the agent cannot learn from."""

    def _consult_learner(self, observation: Any, steps: int) -> None:
        super()._consult_learner(observation, steps)
        self._behavior.consult(observation)
