"""Expected Sarsa(λ): Sutton and Barto (2nd edition), sections 6.6 and 12.9."""

from typing import NamedTuple

from tdgym import jit
from tdgym.agents.control import ControlAgent
from tdgym.agents.learning.learner import NO_ACTION, Transition
from tdgym.agents.methods.traces import Traces
from tdgym.agents.policies.choices import EpsilonGreedy, Softmax
from tdgym.agents.traced import TracedAgent


@jit.trusted
class ExpectedSarsaRule(NamedTuple):
    def update(
        self, traces: Traces, policy: EpsilonGreedy | Softmax, step: Transition, alpha: float
    ) -> tuple[float, int]:
        if step.terminated:
            return traces.update(step, step.action, 0.0, alpha), NO_ACTION
        action_next = policy.choose(step.x_next)
        delta = traces.update(step, step.action, policy.expected(), alpha)
        traces.carried.v_old = policy.ranking.q[action_next]  # the value that is updated next
        return delta, action_next


class ExpectedSarsa(TracedAgent, ControlAgent):
    """Sarsa, backing up the mean over its next actions instead of the one drawn.

        δ = r + γ Σ π(a | s') q(s', a) − q(s, a)        w += α δ z

    Takes the same arguments as `Sarsa`.
    """

    _method = ExpectedSarsaRule()
