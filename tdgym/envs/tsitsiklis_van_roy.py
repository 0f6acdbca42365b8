"""Tsitsiklis and Van Roy's counterexample: Sutton and Barto (2nd edition), Example 11.1."""

from typing import TYPE_CHECKING

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from tdgym.declared import Fraction
from tdgym.envs.base import State
from tdgym.envs.chain import Chain
from tdgym.envs.task import Spaces

if TYPE_CHECKING:
    from pygame import Surface

FIRST, SECOND, ENDED = range(3)


class TsitsiklisVanRoyEnv(Chain):
    """Two states valued w and 2w, on which even exact least-squares backups can diverge.

    Spaces:
        The observation is the state, 0 or 1. The only action is 0, and leads to state 1.

    Rewards:
        Always 0, with γ = 0.99.

    Start:
        In state 0.

    Ending:
        Terminates from state 1 with probability `epsilon`. `gymnasium.make` truncates after 1,000
        steps.

    Attributes:
        features: The example's features, a row for each state. `FeatureTable` emits them.
        initial_weights: A start other than the true weight, 0.
    """

    metadata = {"render_fps": 4}  # noqa: RUF012
    gamma = 0.99
    epsilon: Fraction = 0.01

    def spaces(self) -> Spaces:
        return Discrete(2), Discrete(1)

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = FIRST

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        ended = state[0] > FIRST and rng.random() < self.epsilon
        state[1] = FIRST if state[0] <= FIRST else SECOND
        state[0] = ENDED if ended else SECOND
        return 0.0, ended

    def observe(self, state: State, out: NDArray[np.float64]) -> None:
        out[0] = FIRST if state[0] <= FIRST else SECOND

    def draws(self) -> list[float]:
        return [0, self.epsilon, 1]

    @property
    def features(self) -> NDArray[np.float64]:
        return np.array([[1.0], [2.0]])

    @property
    def initial_weights(self) -> NDArray[np.float64]:
        return np.ones(1)

    def text(self, state: State) -> str:
        marks = ["o" if place == state[0] else " " for place in range(3)]
        return "({}) -> ({}) -> [{}]\n{}\n".format(*marks, self._caption(state))

    def draw(self, state: State) -> Surface:
        from tdgym.envs.drawing import chains

        return chains.draw(chains.two_states(self.epsilon), state[0], self._caption(state))

    def _caption(self, state: State) -> str:
        return "ended" if state[0] == ENDED else f"state {state[0] + 1}"
