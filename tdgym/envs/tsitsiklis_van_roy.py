"""Tsitsiklis and Van Roy's counterexample: Sutton and Barto (2nd edition), Example 11.1."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from tdgym import checks, jit
from tdgym.envs.base import Rule, State
from tdgym.envs.finite import Draws, FiniteEnv

if TYPE_CHECKING:
    from pygame import Surface

FIRST, SECOND, ENDED = range(3)


@jit.trusted
class TwoStates(NamedTuple):
    epsilon: float

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = FIRST

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        ended = state[0] > FIRST and rng.random() < self.epsilon
        state[1] = FIRST if state[0] <= FIRST else SECOND
        state[0] = ENDED if ended else SECOND
        return 0.0, ended

    def observe(self, state: State, out: Any) -> None:
        out[0] = FIRST if state[0] <= FIRST else SECOND

    def checked(self) -> Self:
        return self._replace(epsilon=checks.fraction("epsilon", self.epsilon))


class TsitsiklisVanRoyEnv(FiniteEnv):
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

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012
    gamma = 0.99
    rules: TwoStates
    epsilon = Rule[float]()

    def __init__(self, epsilon: float = 0.01, render_mode: str | None = None) -> None:
        super().__init__(TwoStates(epsilon).checked(), 2, 1, render_mode)
        self.features = np.array([[1.0], [2.0]])
        self.initial_weights = np.ones(1)

    @property
    def settings(self) -> dict[str, Any]:
        return self.rules._asdict()

    def draws(self) -> Draws:
        return [0, self.rules.epsilon, 1]

    def _text(self) -> str:
        marks = ["o" if place == self._state[0] else " " for place in range(3)]
        return "({}) -> ({}) -> [{}]\n{}\n".format(*marks, self._caption())

    def picture(self) -> Surface:
        from tdgym.envs.drawing import chains

        return chains.draw(chains.two_states(self.rules.epsilon), self._state[0], self._caption())

    def _caption(self) -> str:
        return "ended" if self._state[0] == ENDED else f"state {self._state[0] + 1}"
