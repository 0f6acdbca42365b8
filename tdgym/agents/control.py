"""What the agents that learn action values have in common."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.agent import Agent
from tdgym.agents.learning.locking import between_bursts
from tdgym.agents.learning.schedules import CONSTANT, UNLESS_OPTIMISTIC, Dial, Rate, Schedule
from tdgym.agents.policies.choices import EpsilonGreedy, Policy, Softmax, new_ranking
from tdgym.agents.values.weights import Linear, Values
from tdgym.agents.vector import AnyEnv
from tdgym.splitmix import Random

EPSILON, GLOBAL_EPSILON = 0.1, 0.5
GLOBAL_LAM = 0.8  # random actions make long traces noisy


class ControlAgent(Agent):
    """An agent that learns the value of each action, and explores around the best.

    Args:
        epsilon: The chance of a random action: a number, a schedule or a function, like `alpha`.
            By default 0.1, but 0.5 on a polynomial or Fourier basis, and 0 on afterstates, or on
            binary features with a given `alpha` while all rewards are costs.
        temperature: Explore by softmax instead, with odds of exp(q / temperature).
    """

    _controls = True
    _unit_alpha = 0.25
    _steady_steps = 2500

    def __init__(
        self,
        env: AnyEnv,
        alpha: Any = None,
        *,
        epsilon: Rate | None = None,
        temperature: Rate | None = None,
        **options: Any,
    ) -> None:
        if epsilon is not None and temperature is not None:
            raise ValueError("give either epsilon= or temperature=, not both")
        softmax = temperature is not None
        self._exploring = (
            Dial("temperature", checks.positive) if softmax else Dial("epsilon", checks.fraction)
        )
        self._default_epsilon = False
        super().__init__(env, alpha, **options)
        self._explore_by(self._exploring.name, temperature if softmax else epsilon)

    @property
    def epsilon(self) -> Any:
        """The chance of a random action, or its schedule; None with softmax. It can be set."""
        if self._default_epsilon:
            return Schedule(self._exploring.curve, self._clock).now()
        return self.settings.get("epsilon")

    @epsilon.setter
    def epsilon(self, epsilon: Rate | None) -> None:
        self._explore_by("epsilon", epsilon)

    @property
    def temperature(self) -> Any:
        """The softmax temperature, or its schedule; None with ε-greedy. It can be set."""
        return self.settings.get("temperature")

    @temperature.setter
    def temperature(self, temperature: Rate) -> None:
        self._explore_by("temperature", temperature)

    @property
    def settings(self) -> dict[str, Any]:
        rate = None if self._default_epsilon else self._exploring.rate
        return {**super().settings, self._exploring.name: rate}

    @between_bursts
    def q_values(self, observation: Any) -> NDArray[np.float64]:
        """The value of each action, along the last axis, for an observation or a batch."""
        return self._player.values(observation, self._n_actions)

    def _local(self) -> bool:
        return self._encoder is None or self._encoder.local

    def _default_lam(self) -> float:
        return self._usual_lam if self._local() else GLOBAL_LAM

    @between_bursts
    def _explore_by(self, name: str, rate: Any) -> None:
        if name != self._exploring.name:
            raise ValueError(f"this agent explores by {self._exploring.name}, and has no {name}")
        default = rate is None and name == "epsilon"
        afterstates = self._encoder is not None and self._encoder.afterstates
        usual = 0.0 if afterstates else EPSILON if self._local() else GLOBAL_EPSILON
        self._exploring.set(usual if default else rate)
        self._default_epsilon = default
        self._rewire()

    def _rewire(self) -> None:
        super()._rewire()
        if self._default_epsilon:
            # Where all returns are costs, an untried action's value of 0 looks best, which explores
            # systematically. Random actions then help only if a falling step size averages them.
            optimism = self._features.binary and isinstance(self._player.actor.values, Linear)
            steady = self._alpha.setting is not None
            self._exploring.curve.shape = UNLESS_OPTIMISTIC if optimism and steady else CONSTANT

    def _new_policy(self, values: Values, random: Random, learning: bool) -> Policy:
        ranking = new_ranking(values, self._n_actions)
        rate = Schedule(self._exploring.curve, self._clock)
        if self._exploring.name == "epsilon":
            return EpsilonGreedy(ranking, rate, ranking.legal, random)
        return Softmax(ranking, rate, ranking.legal, random, jit.small(np.zeros(self._n_actions)))

    def _consult_learner(self, observation: Any, steps: int) -> None:
        self._exploring.consult(steps)

    def _consult_player(self, policy: Any, observation: Any, explore: bool) -> None:
        if explore:
            self._exploring.consult(self.steps)
