"""Least-squares TD(λ): Sutton and Barto (2nd edition), section 9.8.

The book updates an inverse, at a cost of (features)² a step. Here a step only adds to the sums, and
they are solved when the weights are read, since the policy does not depend on them.
"""

from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray

from tdgym.agents import defaults
from tdgym.agents.learning.learner import Step
from tdgym.agents.methods.traced import Lambda
from tdgym.agents.prediction import Prediction
from tdgym.agents.values.equations import Equations
from tdgym.declared import FIXED, USUAL, Positive, own


class LSTD(Prediction):
    """Solves for the TD fixed point of all the steps so far, with no step size.

        z = ρ (γλz + x)        A += z (x − γx')ᵀ        b += r z        w = A⁻¹ b

    Assigning weights starts the sums afresh, as A = εI and b = εw.
    """

    tuning: ClassVar = defaults.LEAST_SQUARES
    alpha: ClassVar = property(lambda agent: 0.0, doc="0: it has no step size.")  # type: ignore[misc]
    lam: Lambda = USUAL
    regularization: Annotated[Positive, FIXED, "ε, which keeps A invertible."] = 1e-3
    sums: Equations = own()

    def update(self, step: Step) -> float:
        z = self.w
        z.accumulate(1.0, step.x)
        z.decay(step.rho)
        self.sums.add(z, step.x, step.reward, step.x_next, step.discount)
        z.decay(step.discount * self.lam)
        return 0.0

    def solve(self) -> NDArray[np.float64]:
        return np.asarray(np.linalg.solve(self.sums.A, self.sums.b), np.float64)

    def restart(self, weights: NDArray[np.float64]) -> None:
        self.sums.A[:] = self.regularization * np.eye(len(weights))
        self.sums.b[:] = self.regularization * weights
