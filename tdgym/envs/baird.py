"""Baird's counterexample: Sutton and Barto (2nd edition), section 11.2, and its six-state form."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.base import State
from tdgym.envs.chain import Chain
from tdgym.envs.model import evenly
from tdgym.envs.task import Spaces

if TYPE_CHECKING:
    from pygame import Surface

DASHED, SOLID = range(2)
ENDING = 0.01


class BairdEnv(Chain):
    """A chain whose values are all zero, on which off-policy TD with linear features diverges.

    Spaces:
        The observation is the state, counted from 0; the last is the lower one. Action 0 (dashed)
        jumps to a random upper state, and 1 (solid) to the lower. The six-state form has only one
        action, which is like solid.

    Rewards:
        Always 0, with γ = 0.99.

    Start:
        In any state; in the six-state form, in any upper one.

    Ending:
        The six-state form terminates from the lower state with probability 0.01.
        `gymnasium.make` truncates after 1,000 steps.

    Args:
        n_states: 7, or 6 for the older form.

    Attributes:
        features: The example's features, a row for each state. `FeatureTable` emits them.
        initial_weights: The example's starting weights.
        policy: Its target policy, as the probability of each action.
        behavior: Its behaviour policy.
    """

    metadata = {"render_fps": 4}  # noqa: RUF012
    gamma = 0.99
    n_states: Annotated[int, partial(checks.whole, low=6, high=7)] = 7

    def spaces(self) -> Spaces:
        return Discrete(self.n_states), Discrete(self.n_states - 5)

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = int((7 if self.n_states == 7 else 5) * rng.random())

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        if self.n_states == 7:
            state[0], state[1] = 6 if action == SOLID else int(6 * rng.random()), state[0]
            return 0.0, False
        ended = state[0] >= 5 and rng.random() < ENDING
        state[0], state[1] = 6 if ended else 5, min(max(state[0], 0), 5)
        return 0.0, ended

    def observe(self, state: State, out: NDArray[np.float64]) -> None:
        out[0] = min(max(state[0], 0), self.n_states - 1)

    def draws(self) -> Any:
        return evenly(6 * 7) if self.n_states == 7 else [ENDING, *evenly(5)]

    @property
    def features(self) -> NDArray[np.float64]:
        features = np.column_stack([2 * np.eye(self.n_states), np.ones(self.n_states)])
        features[-1, -2:] = 1, 2
        return features

    @property
    def initial_weights(self) -> NDArray[np.float64]:
        return np.array([*[1.0] * (self.n_states - 1), 10, 1])

    @property
    def policy(self) -> NDArray[np.float64]:
        return np.array([0.0, 1.0] if self.n_states == 7 else [1.0])

    @property
    def behavior(self) -> NDArray[np.float64]:
        return np.array([6 / 7, 1 / 7] if self.n_states == 7 else [1.0])

    def text(self, state: State) -> str:
        marks = ["(o)" if place == state[0] else "( )" for place in range(self.n_states)]
        upper = " ".join(marks[:-1])
        return f"{upper}\n{marks[-1]:^{len(upper)}}\n{self._caption(state)}\n"

    def draw(self, state: State) -> Surface:
        from tdgym.envs.drawing import chains

        return chains.draw(chains.baird(self.n_states), state[0], self._caption(state))

    def _caption(self, state: State) -> str:
        if state[0] == self.n_states:
            return "ended"
        named = self.n_states == 7 and self.last_action is not None
        action = ("solid: " if self.last_action == SOLID else "dashed: ") if named else ""
        return f"{action}state {state[0] + 1}"
