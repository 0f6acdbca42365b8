"""Least-squares TD(λ): Sutton and Barto (2nd edition), section 9.8.

The book updates an inverse, at a cost of (features)² a step. Here a step only adds to the sums, and
they are solved when the weights are read, since the policy does not depend on them.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.learning.learner import Memory, Transition
from tdgym.agents.policies.choices import Policy
from tdgym.agents.prediction import OffPolicyAgent
from tdgym.agents.saving.archive import Archive
from tdgym.agents.traced import LambdaAgent
from tdgym.agents.values.features import Features
from tdgym.agents.values.weights import Linear
from tdgym.agents.vector import AnyEnv

MAX_FEATURES = 8192


@jit.inline
def _add(row: NDArray[np.float64], amount: float, x: Features) -> None:
    for k in range(x.entries()):
        row[x.feature(k)] += amount * x.value(k, 0)


@jit.trusted
class Sums(NamedTuple):
    """The equations A w = b."""

    traces: Linear
    A: NDArray[np.float64]
    b: NDArray[np.float64]
    difference: NDArray[np.float64]
    gamma: float
    lam: float

    def add(self, x: Features, reward: float, x_next: Features, gamma: float) -> None:
        """A += z (x − γx')ᵀ and b += r z"""
        traces, difference = self.traces, self.difference
        # A whole row vectorises, which beats picking out entries unless they are very few.
        whole_rows = 4 * (x.entries() + x_next.entries()) > len(difference)
        if whole_rows:
            for i in range(len(difference)):
                difference[i] = 0.0
            _add(difference, 1.0, x)
            _add(difference, -gamma, x_next)
        for n in range(traces.account.n_live):
            j = traces.live[n]
            z, row = traces.account.c * traces.z[j], self.A[j]
            self.b[j] += z * reward
            if whole_rows:
                for i in range(len(row)):
                    row[i] += z * difference[i]
            else:
                _add(row, z, x)
                _add(row, -gamma * z, x_next)

    def forget(self) -> None:
        self.traces.decay(0.0)

    def full(self) -> bool:
        return False

    def save(self, archive: Archive) -> None:
        self.traces.save_traces(archive, "traces")
        archive.put("sums", A=self.A.copy(), b=self.b.copy())

    def loaded(self, archive: Archive) -> Self:
        self.traces.load_traces(archive, "traces")
        self.A[:] = archive.array("sums.A", np.float64, self.A.shape)
        self.b[:] = archive.array("sums.b", np.float64, self.b.shape)
        return self


@jit.trusted
class LeastSquaresRule(NamedTuple):
    def update(
        self, sums: Sums, policy: Policy, step: Transition, alpha: float
    ) -> tuple[float, int]:
        traces, x, x_next = sums.traces, step.x, step.x_next
        gamma = 0.0 if step.terminated else sums.gamma
        traces.accumulate(1.0, x, 0)
        traces.decay(step.rho)
        sums.add(x, step.reward, x_next, gamma)
        traces.decay(gamma * sums.lam)
        return 0.0, policy.choose(x_next)


class LSTD(LambdaAgent, OffPolicyAgent):
    """Solves for the TD fixed point of all the steps so far, with no step size.

        z = ρ (γλz + x)        A += z (x − γx')ᵀ        b += r z        w = A⁻¹ b

    Assigning weights starts the sums afresh, as A = εI and b = εw.

    Takes `env`, then by keyword `lam`, `policy`, `behavior`, those of `Agent`, and:

    Args:
        regularization: ε, which keeps A invertible.
    """

    _settles_itself = False
    _method = LeastSquaresRule()
    _unit_alpha = 0.0
    _usual_lam = 0.0
    _per_feature = False

    def __init__(self, env: AnyEnv, *, regularization: float = 1e-3, **options: Any) -> None:
        if "alpha" in options:
            raise TypeError("LSTD has no step size: leave out alpha")
        self._regularization = checks.positive("regularization", regularization)
        super().__init__(env, **options)

    @property
    def alpha(self) -> float:
        """0, since it has no step size."""
        return 0.0

    @alpha.setter
    def alpha(self, alpha: Any) -> None:
        if alpha is not None:
            raise AttributeError("LSTD has no step size")

    @property
    def settings(self) -> dict[str, Any]:
        settings = {**super().settings, "regularization": self._regularization}
        del settings["alpha"]
        return settings

    def _new_memory(self, values: Any) -> Memory:
        if values is self._linear:
            if (n := len(values.w)) > MAX_FEATURES:
                raise ValueError(
                    f"LSTD would need a matrix of {n:,} by {n:,}, and the limit is "
                    f"{MAX_FEATURES:,} features: use fewer, or TD"
                )
            self._sums = Sums(
                values, np.zeros((n, n)), np.zeros(n), np.zeros(n), self.gamma, self.lam
            )
        return self._sums._replace(traces=values)

    def _assign(self, weights: NDArray[np.float64]) -> None:
        super()._assign(weights)
        self._sums.A[:] = self._regularization * np.eye(len(weights))
        self._sums.b[:] = self._regularization * weights
        self._solved_at = self.steps

    def _settle(self) -> None:
        if self._solved_at != self.steps:
            self._linear.w[:] = np.linalg.solve(self._sums.A, self._sums.b)
            self._solved_at = self.steps
