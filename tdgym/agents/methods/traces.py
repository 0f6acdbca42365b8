"""The TD(λ) update, with each kind of eligibility trace.

Sutton and Barto (2nd edition): section 12.2 for accumulating traces, 12.5 for dutch and replacing.
"""

from typing import NamedTuple, Self

from tdgym import jit
from tdgym.agents.learning.learner import Transition
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.weights import Linear

TRACES = ("accumulating", "replacing", "replacing-clear", "dutch")
ACCUMULATING, REPLACING, REPLACING_CLEAR, DUTCH = range(len(TRACES))


class Carried(jit.Variables):
    v_old: float  # what the last update took the value of its next state to be
    followon: float  # emphatic TD's F, times γρ


@jit.trusted
class Traces(NamedTuple):
    """The memory of the TD(λ) methods, which differ mainly in the `v_next` that they pass."""

    values: Linear
    gamma: float
    lam: float
    kind: int
    n_actions: int
    carried: Carried

    def update(self, step: Transition, action: int, v_next: float, alpha: float) -> float:
        """Move the value of `step.x` and `action` towards its target. Returns the TD error."""
        return self.weighted_update(step, action, v_next, alpha, 1.0, 1.0)

    def weighted_update(
        self,
        step: Transition,
        action: int,
        v_next: float,
        alpha: float,
        rho: float,
        emphasis: float,
    ) -> float:
        """The same with an importance ratio, and for accumulating traces an emphasis."""
        linear, x = self.values, step.x
        v = linear.value(x, action)
        delta = step.reward + self.gamma * v_next - v

        if self.gamma * self.lam == 0:
            linear.add(alpha * rho * emphasis * delta, x, action)
            return delta

        if self.kind == ACCUMULATING:
            linear.accumulate(emphasis, x, action)
        elif self.kind == DUTCH:
            linear.accumulate(1 - alpha * rho * linear.trace(x, action), x, action)
        else:
            if self.kind == REPLACING_CLEAR:
                for other in range(self.n_actions):
                    linear.replace(0.0, x, other)
            linear.replace(1.0, x, action)
        if rho != 1:
            linear.decay(rho)

        if self.kind == DUTCH:
            drift = v - self.carried.v_old
            linear.add_traces(alpha * (delta + drift))
            linear.add(-alpha * rho * drift, x, action)
            self.carried.v_old = v_next
        else:
            linear.add_traces(alpha * delta)
        linear.decay(self.gamma * self.lam)
        return delta

    def forget(self) -> None:
        self.values.decay(0.0)
        self.carried.v_old = self.carried.followon = 0.0

    def full(self) -> bool:
        return False

    def save(self, archive: Archive) -> None:
        self.values.save_traces(archive, "traces")
        archive.put("traces", v_old=self.carried.v_old, followon=self.carried.followon)

    def loaded(self, archive: Archive) -> Self:
        self.values.load_traces(archive, "traces")
        self.carried.v_old = archive.number("traces.v_old", float)
        self.carried.followon = archive.number("traces.followon", float)
        return self
