"""What the agents with a trace decay λ have in common."""

from typing import Any

from tdgym import checks, jit
from tdgym.agents.agent import Agent
from tdgym.agents.learning.learner import Memory
from tdgym.agents.methods.traces import TRACES, Carried, Traces
from tdgym.agents.vector import AnyEnv


class LambdaAgent(Agent):
    """An agent that mixes targets from one step ahead (λ = 0) to whole returns (λ = 1).

    Args:
        lam: λ. By default 0.9 in most agents; docs/agents.md has the exceptions.
    """

    def __init__(
        self, env: AnyEnv, alpha: Any = None, *, lam: float | None = None, **options: Any
    ) -> None:
        if lam is None and options.get("behavior") is not None:
            lam = 0  # along a trace, importance ratios multiply, and so does their variance
        self._lam = None if lam is None else checks.fraction("lam", lam)
        super().__init__(env, alpha, **options)

    @property
    def lam(self) -> float:
        """The trace decay λ."""
        return self._default_lam() if self._lam is None else self._lam

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "lam": self.lam}

    def _per_trace(self) -> float:
        """The inverse of how large an accumulating trace can grow."""
        return max(1 - self.gamma * self.lam, 0.001)  # with γλ = 1, as large as an episode is long


class TracedAgent(LambdaAgent):
    """An agent that credits each error to recent features, by a choice of eligibility traces.

    Args:
        trace: "accumulating", "replacing", "replacing-clear" (which also clears the other
            actions' traces) or "dutch" (true online). By default replacing for binary features,
            and otherwise dutch.
    """

    def __init__(
        self, env: AnyEnv, alpha: Any = None, *, trace: str | None = None, **options: Any
    ) -> None:
        self._trace = None if trace is None else checks.one_of("trace", trace, TRACES)
        super().__init__(env, alpha, **options)

    @property
    def trace(self) -> str:
        """The kind of trace."""
        return self._trace or ("replacing" if self._features.binary else "dutch")

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "trace": self.trace}

    def _new_memory(self, values: Any) -> Memory:
        if self.trace.startswith("replacing") and not self._features.binary:
            raise ValueError(
                f"{self.trace} traces are defined only for features that are 0 or 1, and "
                f"{self._features.space} holds others: use trace='dutch'"
            )
        kind, n_actions = TRACES.index(self.trace), jit.Static(self._features.n_actions)
        return Traces(values, self.gamma, self.lam, kind, n_actions, Carried())

    def _trace_gain(self) -> float:
        return 1 / self._per_trace() if self.trace == "accumulating" else 1.0

    def _default_alpha(self) -> float:
        return super()._default_alpha() / self._trace_gain()

    def _advice(self) -> str:
        if self.trace == "accumulating" and self.lam > 0:
            return f"{super()._advice()} Accumulating traces need a smaller one than other kinds."
        return super()._advice()
