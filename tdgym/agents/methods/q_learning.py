"""Watkins's Q(λ): Sutton and Barto (2nd edition), section 12.10."""

from typing import NamedTuple

from tdgym import jit
from tdgym.agents.control import ControlAgent
from tdgym.agents.following import FollowingAgent
from tdgym.agents.learning.learner import NO_ACTION, Transition
from tdgym.agents.methods.traces import Traces
from tdgym.agents.policies.choices import EpsilonGreedy, Guided, Policy, new_ranking
from tdgym.agents.traced import TracedAgent
from tdgym.agents.values.weights import Values
from tdgym.splitmix import Random


@jit.trusted
class WatkinsRule(NamedTuple):
    def update(
        self, traces: Traces, policy: EpsilonGreedy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        if step.rho == 0:
            traces.forget()  # what follows an exploring action says nothing about those before
        q_next = 0.0 if step.terminated else policy.ranking.q[policy.best(step.x_next)]
        delta = traces.update(step, step.action, q_next, alpha)
        return delta, NO_ACTION if step.terminated or step.truncated else policy.choose(step.x_next)


class QLearning(TracedAgent, FollowingAgent, ControlAgent):
    """Learns the action values of the greedy policy, while exploring.

        δ = r + γ max q(s', ·) − q(s, a)        w += α δ z

    The next action is chosen after the update. If it is not greedy, the traces are cleared.

    Takes the same arguments as `Sarsa`, and:

    Args:
        behavior: A fixed policy to learn from, in place of exploring around the greedy one.
            `PredictionAgent` lists its forms.
    """

    _method = WatkinsRule()

    def _new_policy(self, values: Values, random: Random, learning: bool) -> Policy:
        if not learning or self.behavior is None:
            return super()._new_policy(values, random, learning)
        ranking = new_ranking(values, self._n_actions)
        return Guided(
            ranking, self._behavior.compiled(ranking.legal, random), ranking.legal, random
        )

    def _advice(self) -> str:
        return f"{super()._advice()} Off-policy learning can also diverge at any size: try Sarsa."
