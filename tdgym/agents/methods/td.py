"""Semi-gradient TD(λ): Sutton and Barto (2nd edition), sections 9.3, 12.2 and 12.9."""

from typing import ClassVar

from tdgym.agents import defaults
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Traced
from tdgym.agents.prediction import Prediction


class TD(Traced, Prediction):
    """Learns the state values of a policy from its own estimates.

        δ = r + γ v(s') − v(s)        w += α δ z

    With a `behavior` b, the traces are also multiplied by ρ = π(a | s) / b(a | s) at each step.
    """

    tuning: ClassVar = defaults.TD

    def update(self, step: Step) -> float:
        return self.back_up(step, 0, self.w.value(step.x_next), step.rho)

    def advice(self) -> str:
        cure = " Off-policy TD can also diverge at any size: try TDC."
        return super().advice() + (cure if self.behavior is not None else "")
