"""Sarsa(λ): Sutton and Barto (2nd edition), sections 10.1 and 12.7."""

from typing import Any, NamedTuple

from tdgym import jit
from tdgym.agents.control import ControlAgent
from tdgym.agents.learning.learner import NO_ACTION, Transition
from tdgym.agents.policies.choices import EpsilonGreedy, Softmax
from tdgym.agents.traced import TracedAgent


@jit.trusted
class SarsaRule(NamedTuple):
    """Sarsa, for any memory that takes the next value: traces, n steps or a network's."""

    def update(
        self, memory: Any, policy: EpsilonGreedy | Softmax, step: Transition, alpha: float
    ) -> tuple[float, int]:
        action_next, q_next = NO_ACTION, 0.0
        if not step.terminated:
            action_next = policy.choose(step.x_next)
            q_next = policy.ranking.q[action_next]
        return memory.update(step, step.action, q_next, alpha), action_next


class Sarsa(TracedAgent, ControlAgent):
    """Learns the action values of the exploring policy that it follows.

        δ = r + γ q(s', a') − q(s, a)        w += α δ z

    Takes `env` and `alpha`, then by keyword `lam`, `trace`, `epsilon` or `temperature`, and those
    of `Agent`: `gamma`, `initial_weights`, `seed` and `check_divergence`.
    """

    _method = SarsaRule()
