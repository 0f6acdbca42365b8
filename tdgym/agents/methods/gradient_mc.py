"""The methods that wait for the end of an episode.

Sutton and Barto (2nd edition): section 9.3 for Monte Carlo, and 12.1 for the λ-return.
"""

from typing import ClassVar

from tdgym.agents import defaults
from tdgym.agents.fields import ON_POLICY
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.returns import learn_from_oldest, note_returns
from tdgym.agents.methods.traced import Lambda
from tdgym.agents.prediction import Prediction
from tdgym.agents.values.window import Window
from tdgym.declared import USUAL, own


class Offline(Prediction):
    """Waits for the end of an episode. If it is truncated, the last value completes the returns."""

    behavior: ClassVar = ON_POLICY  # type: ignore[misc]
    window: Window = own()

    def back_up(self, step: Step, lam: float) -> float:
        w, window = self.w, self.window
        window.append(step.x, 0, step.reward)
        if not (step.terminated or step.truncated):
            return 0.0
        note_returns(window, w, 0.0 if step.terminated else w.value(step.x_next), self.gamma, lam)
        return learn_from_oldest(window.length(), window, w, step.alpha)


class GradientMC(Offline):
    """Learns the state values of a policy from whole returns.

        w += α (G − v(s)) x(s)

    It does so for each step in turn once the episode is over, with the step size of that moment.
    """

    tuning: ClassVar = defaults.MONTE_CARLO

    def update(self, step: Step) -> float:
        return self.back_up(step, 1.0)


class OfflineLambdaReturn(Offline):
    """Learns the state values of a policy from lambda-returns, episode by episode.

        G = r + γ ((1 − λ) v(s') + λ G')        w += α (G − v(s)) x(s)

    The returns all use the weights from before the episode's updates, which are then made in turn.
    """

    tuning: ClassVar = defaults.LAMBDA_RETURN
    lam: Lambda = USUAL

    def update(self, step: Step) -> float:
        return self.back_up(step, self.lam)
