"""Emphatic TD(λ): Sutton and Barto (2nd edition), sections 11.8 and 12.11."""

from typing import Any, NamedTuple

from tdgym import jit
from tdgym.agents.learning.learner import Memory, Transition
from tdgym.agents.methods.traces import ACCUMULATING, Carried, Traces
from tdgym.agents.policies.choices import Policy
from tdgym.agents.prediction import OffPolicyAgent
from tdgym.agents.traced import LambdaAgent


@jit.trusted
class EmphaticRule(NamedTuple):
    def update(
        self, traces: Traces, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        followon = traces.carried.followon + 1
        emphasis = traces.lam + (1 - traces.lam) * followon
        traces.carried.followon = traces.gamma * step.rho * followon
        v_next = 0.0 if step.terminated else traces.values.value(step.x_next, 0)
        delta = traces.weighted_update(step, 0, v_next, alpha, step.rho, emphasis)
        return delta, policy.choose(step.x_next)


class EmphaticTD(LambdaAgent, OffPolicyAgent):
    """Off-policy TD that weights states by how they follow on from others.

        F = 1 + γ ρ₋₁ F        M = λ + (1 − λ) F        z = ρ (γλz + M x)        w += α δ z

    Its expected update is stable, but the variance of F can be very large. On Baird's example it
    is infinite, and only `analysis.expected_updates` shows the method converging.

    Takes `env` and `alpha`, then by keyword `lam`, `policy`, `behavior`, and those of `Agent`.
    """

    _method = EmphaticRule()
    _unit_alpha = 0.01
    _steady_steps = 100_000
    _usual_lam = 0.0

    def _new_memory(self, values: Any) -> Memory:
        return Traces(values, self.gamma, self.lam, ACCUMULATING, jit.Static(1), Carried())

    def _default_alpha(self) -> float:
        # Over a long episode the emphasised trace approaches 1 / (1 - γ), whatever λ is.
        return self._unit_alpha * max(1 - self.gamma, 0.005)
