"""Emphatic TD(λ): Sutton and Barto (2nd edition), sections 11.8 and 12.11."""

from typing import ClassVar

from tdgym.agents import defaults
from tdgym.agents.fields import Carried
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Lambda
from tdgym.agents.prediction import Prediction
from tdgym.declared import USUAL, own


class EmphaticTD(Prediction):
    """Off-policy TD that weights states by how they follow on from others.

        F = 1 + γ ρ₋₁ F        M = λ + (1 − λ) F        z = ρ (γλz + M x)        w += α δ z

    Its expected update is stable, but the variance of F can be very large. On Baird's example it
    is infinite, and only `analysis.expected_updates` shows the method converging.
    """

    tuning: ClassVar = defaults.EMPHATIC_TD
    lam: Lambda = USUAL
    followon: Carried = own()  # F, times γρ

    def update(self, step: Step) -> float:
        w, x, lam = self.w, step.x, self.lam
        F = 1 + self.followon
        M = lam + (1 - lam) * F
        self.followon = self.gamma * step.rho * F
        delta = step.reward + step.discount * w.value(step.x_next) - w.value(x)
        if lam == 0:  # the same, without the cost of a trace
            w.add(step.alpha * step.rho * M * delta, x)
            return delta
        w.accumulate(M, x)
        w.decay(step.rho)
        w.add_traces(step.alpha * delta)
        w.decay(self.gamma * lam)
        return delta
