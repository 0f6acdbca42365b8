"""n-step TD and Sarsa: Sutton and Barto (2nd edition), sections 9.4 and 10.2."""

from typing import Annotated, ClassVar

from tdgym.agents import defaults
from tdgym.agents.agent import Agent
from tdgym.agents.control import Control
from tdgym.agents.fields import ON_POLICY
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.returns import learn_from_oldest, note_returns
from tdgym.agents.prediction import Prediction
from tdgym.agents.values.window import Window
from tdgym.declared import FIXED, Count, own


class NStep(Agent):
    """Waits n steps, then backs up their rewards and the value reached."""

    n: Annotated[Count, FIXED, "The number of steps in each backup."] = 8
    window: Window = own()

    def back_up(self, step: Step, action: int, v_next: float) -> float:
        window, ended = self.window, step.terminated or step.truncated
        window.append(step.x, action, step.reward)
        if window.length() < self.n and not ended:
            return 0.0
        note_returns(window, self.w, v_next, self.gamma, 1.0)
        return learn_from_oldest(window.length() if ended else 1, window, self.w, step.alpha)


class NStepTD(NStep, Prediction):
    """Learns the state values of a policy from n rewards and an estimate.

    G = r₁ + γ r₂ + ... + γⁿ v(sₙ)        w += α (G − v(s₀)) x(s₀)
    """

    tuning: ClassVar = defaults.TD
    behavior: ClassVar = ON_POLICY  # type: ignore[misc]

    def update(self, step: Step) -> float:
        return self.back_up(step, 0, 0.0 if step.terminated else self.w.value(step.x_next))


class NStepSarsa(NStep, Control):
    """Learns the action values of its own policy from n rewards and an estimate.

    G = r₁ + γ r₂ + ... + γⁿ q(sₙ, aₙ)        w += α (G − q(s₀, a₀)) x(s₀, a₀)
    """

    tuning: ClassVar = defaults.SARSA

    def update(self, step: Step) -> float:
        return self.back_up(step, step.action, step.q_next)
