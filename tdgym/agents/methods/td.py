"""Semi-gradient TD(λ): Sutton and Barto (2nd edition), sections 9.3, 12.2 and 12.9."""

from typing import Any, NamedTuple

from tdgym import jit
from tdgym.agents.learning.learner import Transition
from tdgym.agents.methods.traces import Traces
from tdgym.agents.policies.choices import Policy
from tdgym.agents.prediction import OffPolicyAgent
from tdgym.agents.traced import TracedAgent


@jit.trusted
class TDRule(NamedTuple):
    """On-policy TD, for any memory that takes the next value: traces, n steps or a network's."""

    def update(
        self, memory: Any, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        v_next = 0.0 if step.terminated else memory.values.value(step.x_next, 0)
        return memory.update(step, 0, v_next, alpha), policy.choose(step.x_next)


@jit.trusted
class ImportanceRule(NamedTuple):
    """TD with each step weighted by ρ, which is 1 on-policy."""

    def update(
        self, traces: Traces, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        v_next = 0.0 if step.terminated else traces.values.value(step.x_next, 0)
        delta = traces.weighted_update(step, 0, v_next, alpha, step.rho, 1.0)
        return delta, policy.choose(step.x_next)


class TD(TracedAgent, OffPolicyAgent):
    """Learns the state values of a policy from its own estimates.

        δ = r + γ v(s') − v(s)        w += α δ z

    With a `behavior` b, the traces are also multiplied by ρ = π(a | s) / b(a | s) at each step.

    Takes `env` and `alpha`, then by keyword `lam`, `trace`, `policy`, `behavior`, and those of
    `Agent`.
    """

    _method = ImportanceRule()
    _unit_alpha = 0.05

    def _default_alpha(self) -> float:
        # Importance ratios multiply the step.
        return super()._default_alpha() * (1 if self.behavior is None else 0.2)

    def _advice(self) -> str:
        cure = " Off-policy TD can also diverge at any size: try TDC."
        return super()._advice() + (cure if self.behavior is not None else "")
