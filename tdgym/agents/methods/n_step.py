"""n-step TD and Sarsa: Sutton and Barto (2nd edition), sections 9.4 and 10.2."""

from typing import Any

from tdgym import checks
from tdgym.agents.agent import Agent
from tdgym.agents.control import ControlAgent
from tdgym.agents.learning.learner import Memory
from tdgym.agents.methods.sarsa import SarsaRule
from tdgym.agents.methods.td import TDRule
from tdgym.agents.prediction import PredictionAgent
from tdgym.agents.values import window as trajectory
from tdgym.agents.vector import AnyEnv


class NStepAgent(Agent):
    """An agent that waits n steps, then backs up their rewards and the value reached.

    Args:
        n: The number of steps.
    """

    def __init__(self, env: AnyEnv, alpha: Any = None, *, n: int = 8, **options: Any) -> None:
        self._n = checks.whole("n", n)
        super().__init__(env, alpha, **options)

    @property
    def n(self) -> int:
        """The number of steps in each backup."""
        return self._n

    @property
    def settings(self) -> dict[str, Any]:
        return {**super().settings, "n": self.n}

    def _new_memory(self, values: Any) -> Memory:
        return trajectory.empty(values, self.gamma, self._features, n=self.n)


class NStepTD(NStepAgent, PredictionAgent):
    """Learns the state values of a policy from n rewards and an estimate.

        G = r₁ + γ r₂ + ... + γⁿ v(sₙ)        w += α (G − v(s₀)) x(s₀)

    Takes `env` and `alpha`, then by keyword `n`, `policy`, and those of `Agent`.
    """

    _method = TDRule()
    _unit_alpha = 0.05


class NStepSarsa(NStepAgent, ControlAgent):
    """Learns the action values of its own policy from n rewards and an estimate.

        G = r₁ + γ r₂ + ... + γⁿ q(sₙ, aₙ)        w += α (G − q(s₀, a₀)) x(s₀, a₀)

    Takes `env` and `alpha`, then by keyword `n`, `epsilon` or `temperature`, and those of `Agent`.
    """

    _method = SarsaRule()
