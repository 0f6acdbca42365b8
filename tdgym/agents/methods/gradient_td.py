"""GTD2 and TDC: Sutton and Barto (2nd edition), sections 11.7 and 12.11.

Both descend the projected Bellman error, and so are stable off-policy. Both learn second weights h,
the linear prediction of the TD error.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.learning.learner import Memory, Transition
from tdgym.agents.learning.locking import between_bursts
from tdgym.agents.policies.choices import Policy
from tdgym.agents.prediction import OffPolicyAgent
from tdgym.agents.saving.archive import Archive
from tdgym.agents.traced import LambdaAgent
from tdgym.agents.values import weights as linear
from tdgym.agents.values.weights import Linear
from tdgym.agents.vector import AnyEnv


@jit.trusted
class TwoWeights(NamedTuple):
    """The weights w and h, each with its own copy of the same traces."""

    w: Linear
    h: Linear
    gamma: float
    lam: float
    beta: float  # or 0, to follow alpha

    def forget(self) -> None:
        self.w.decay(0.0)
        self.h.decay(0.0)

    def full(self) -> bool:
        return False

    def save(self, archive: Archive) -> None:
        archive.put("second", weights=self.h.weights())
        self.w.save_traces(archive, "traces")
        self.h.save_traces(archive, "second")

    def loaded(self, archive: Archive) -> Self:
        self.h.assign(archive.array("second.weights", np.float64, self.h.w.shape))
        self.w.load_traces(archive, "traces")
        self.h.load_traces(archive, "second")
        return self


@jit.trusted
class GradientRule(NamedTuple):
    tdc: int

    def update(
        self, memory: TwoWeights, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        w, h, x, rho, lam = memory.w, memory.h, step.x, step.rho, memory.lam
        gamma, beta = 0.0 if step.terminated else memory.gamma, memory.beta or alpha
        delta = step.reward + gamma * w.value(step.x_next, 0) - w.value(x, 0)
        h.accumulate(1.0, x, 0)
        h.decay(rho)
        x_h, z_h = h.value(x, 0), h.value_of_traces()

        if self.tdc:
            w.accumulate(1.0, x, 0)
            w.decay(rho)
            w.add_traces(alpha * delta)
            w.decay(gamma * lam)
        else:
            w.add(alpha * rho * x_h, x, 0)
        w.add(-alpha * gamma * (1 - lam) * z_h, step.x_next, 0)
        h.add_traces(beta * delta)
        h.add(-beta * rho * x_h, x, 0)
        h.decay(gamma * lam)
        return delta, policy.choose(step.x_next)


class GradientTD(LambdaAgent, OffPolicyAgent):
    """What GTD2 and TDC have in common.

        z = ρ (γλz + x)        h += β (δ z − ρ (h · x) x)

    Args:
        beta: The step size of h. By default the same as `alpha`.
    """

    _unit_alpha = 0.01
    _steady_steps = 1_000_000  # descending the projected error is slow
    _usual_lam = 0.0
    _per_feature = False

    def __init__(
        self, env: AnyEnv, alpha: Any = None, *, beta: float | None = None, **options: Any
    ) -> None:
        self._beta = None if beta is None else checks.positive("beta", beta)
        super().__init__(env, alpha, **options)

    @property
    def beta(self) -> float | None:
        """The step size of h, or None if it follows `alpha`."""
        return self._beta

    @property
    @between_bursts
    def second_weights(self) -> NDArray[np.float64]:
        """A copy of h."""
        return self._h.weights()

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "beta": self.beta}

    def _new_memory(self, values: Any) -> Memory:
        if values is self._linear:
            h = self._h = linear.zeros(len(values.w))
        else:
            h = self._h.lane()
        return TwoWeights(values, h, self.gamma, self.lam, self.beta or 0.0)

    def _default_alpha(self) -> float:
        return self._unit_alpha * self._per_trace()


class GTD2(GradientTD):
    """Stable off-policy prediction, by gradient descent through second weights.

        w += α (ρ (h · x) x − γ (1 − λ) (h · z) x')

    Takes `env` and `alpha`, then by keyword `beta`, `lam`, `policy`, `behavior`, and those of
    `Agent`.
    """

    _method = GradientRule(tdc=False)


class TDC(GradientTD):
    """Stable off-policy prediction: TD with a gradient correction.

        w += α (δ z − γ (1 − λ) (h · z) x')

    Takes the same arguments as `GTD2`.
    """

    _method = GradientRule(tdc=True)
