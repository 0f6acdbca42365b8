"""GTD2 and TDC: Sutton and Barto (2nd edition), sections 11.7 and 12.11.

Both descend the projected Bellman error, and so are stable off-policy. Both learn second weights h,
the linear prediction of the TD error.
"""

from typing import Annotated, Any, ClassVar

from tdgym.agents import defaults
from tdgym.agents.fields import Rate
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Lambda
from tdgym.agents.prediction import Prediction
from tdgym.agents.values.weights import Weights
from tdgym.declared import USUAL, own


class GradientTD(Prediction):
    """What GTD2 and TDC have in common.

    z = ρ (γλz + x)        h += β (δ z − ρ (h · x) x)
    """

    lam: Lambda = USUAL
    beta: Annotated[Rate, "The step size of h, in any form that `alpha` takes."] = USUAL
    h: Weights = own()

    def learn_error(self, step: Step) -> tuple[float, float, float]:
        """Update h. Returns δ, and h · x and h · z from before."""
        w, h, x = self.w, self.h, step.x
        delta = step.reward + step.discount * w.value(step.x_next) - w.value(x)
        h.accumulate(1.0, x)
        h.decay(step.rho)
        x_h, z_h = h.value(x), h.value_of_traces()
        h.add_traces(self.beta * delta)
        h.add(-self.beta * step.rho * x_h, x)
        h.decay(step.discount * self.lam)
        return delta, x_h, z_h

    @property
    def second_weights(self) -> Any:
        """A copy of h."""
        return self.h


class GTD2(GradientTD):
    """Stable off-policy prediction, by gradient descent through second weights.

    w += α (ρ (h · x) x − γ (1 − λ) (h · z) x')
    """

    tuning: ClassVar = defaults.GRADIENT_TD

    def update(self, step: Step) -> float:
        delta, x_h, z_h = self.learn_error(step)
        self.w.add(step.alpha * step.rho * x_h, step.x)
        self.w.add(-step.alpha * step.discount * (1 - self.lam) * z_h, step.x_next)
        return delta


class TDC(GradientTD):
    """Stable off-policy prediction: TD with a gradient correction.

    w += α (δ z − γ (1 − λ) (h · z) x')
    """

    tuning: ClassVar = defaults.GRADIENT_TD

    def update(self, step: Step) -> float:
        w, (delta, _, z_h) = self.w, self.learn_error(step)
        w.accumulate(1.0, step.x)
        w.decay(step.rho)
        w.add_traces(step.alpha * delta)
        w.decay(step.discount * self.lam)
        w.add(-step.alpha * step.discount * (1 - self.lam) * z_h, step.x_next)
        return delta
