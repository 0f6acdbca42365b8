"""Sarsa(λ): Sutton and Barto (2nd edition), sections 10.1 and 12.7."""

from typing import ClassVar

from tdgym.agents import defaults
from tdgym.agents.control import Control
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Traced


class Sarsa(Traced, Control):
    """Learns the action values of the exploring policy that it follows.

    δ = r + γ q(s', a') − q(s, a)        w += α δ z
    """

    tuning: ClassVar = defaults.SARSA

    def update(self, step: Step) -> float:
        return self.back_up(step, step.action, step.q_next, 1.0)
