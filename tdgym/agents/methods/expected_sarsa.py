"""Expected Sarsa(λ): Sutton and Barto (2nd edition), sections 6.6 and 12.9."""

from typing import ClassVar

from tdgym.agents import defaults
from tdgym.agents.control import Control
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Traced


class ExpectedSarsa(Traced, Control):
    """Sarsa, backing up the mean over its next actions instead of the one drawn.

    δ = r + γ Σ π(a | s') q(s', a) − q(s, a)        w += α δ z
    """

    tuning: ClassVar = defaults.SARSA

    def update(self, step: Step) -> float:
        delta = self.back_up(step, step.action, step.q_expected, 1.0)
        self.v_old = step.q_next  # the value that is updated next
        return delta
