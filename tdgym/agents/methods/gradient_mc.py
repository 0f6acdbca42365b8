"""The methods that wait for the end of an episode.

Sutton and Barto (2nd edition): section 9.3 for Monte Carlo, and 12.1 for the λ-return.
"""

from typing import Any, NamedTuple

from tdgym import jit
from tdgym.agents.learning.learner import Memory, Transition
from tdgym.agents.policies.choices import Policy
from tdgym.agents.prediction import PredictionAgent
from tdgym.agents.traced import LambdaAgent
from tdgym.agents.values import window as trajectory
from tdgym.agents.values.window import Trajectory


@jit.trusted
class OfflineRule(NamedTuple):
    def update(
        self, episode: Trajectory, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        v_next = episode.values.value(step.x_next, 0) if step.truncated else 0.0
        error = episode.update(step, 0, 0.0 if step.terminated else v_next, alpha)
        return error, policy.choose(step.x_next)


class GradientMC(PredictionAgent):
    """Learns the state values of a policy from whole returns.

        w += α (G − v(s)) x(s)

    It does so for each step in turn once the episode is over, with the step size of that moment.
    A truncated episode's return is completed by the value of its last observation.

    Takes `env` and `alpha`, then by keyword `policy` and those of `Agent`.
    """

    _method = OfflineRule()
    _unit_alpha = 0.003

    def _new_memory(self, values: Any) -> Memory:
        return trajectory.empty(values, self.gamma, self._features)


class OfflineLambdaReturn(LambdaAgent, PredictionAgent):
    """Learns the state values of a policy from lambda-returns, episode by episode.

        G = r + γ ((1 − λ) v(s') + λ G')        w += α (G − v(s)) x(s)

    The returns all use the weights from before the episode's updates, which are then made in turn.

    Takes `env` and `alpha`, then by keyword `lam`, `policy`, and those of `Agent`.
    """

    _method = OfflineRule()
    _unit_alpha = 0.03

    def _new_memory(self, values: Any) -> Memory:
        return trajectory.empty(values, self.gamma, self._features, lam=self.lam)
