"""Baird's counterexample: Sutton and Barto (2nd edition), section 11.2, and its six-state form."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tdgym import checks, jit
from tdgym.envs.base import State
from tdgym.envs.finite import Draws, FiniteEnv, evenly

if TYPE_CHECKING:
    from pygame import Surface

DASHED, SOLID = range(2)
ENDING = 0.01


@jit.trusted
class SevenStates(NamedTuple):
    """Six upper states and a lower one, with no end."""

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = int(7 * rng.random())

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        state[1] = state[0]
        state[0] = 6 if action == SOLID else int(6 * rng.random())
        return 0.0, False

    def observe(self, state: State, out: Any) -> None:
        out[0] = min(max(state[0], 0), 6)


@jit.trusted
class SixStates(NamedTuple):
    """Five upper states lead to a lower one, which now and then ends the episode."""

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = int(5 * rng.random())

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        ended = state[0] >= 5 and rng.random() < ENDING
        state[1] = min(max(state[0], 0), 5)
        state[0] = 6 if ended else 5
        return 0.0, ended

    def observe(self, state: State, out: Any) -> None:
        out[0] = min(max(state[0], 0), 5)


class BairdEnv(FiniteEnv):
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

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012
    gamma = 0.99

    def __init__(self, n_states: int = 7, render_mode: str | None = None) -> None:
        n = checks.whole("n_states", n_states, 6, 7)
        super().__init__(SevenStates() if n == 7 else SixStates(), n, n - 5, render_mode)
        self.features = np.column_stack([2 * np.eye(n), np.ones(n)])
        self.features[-1, -2:] = 1, 2
        self.initial_weights = np.array([*[1.0] * (n - 1), 10, 1])
        self.policy = np.array([0.0, 1.0] if n == 7 else [1.0])
        self.behavior = np.array([6 / 7, 1 / 7] if n == 7 else [1.0])

    @property
    def settings(self) -> dict[str, Any]:
        return {"n_states": self.n_states}

    def draws(self) -> Draws:
        return evenly(6 * 7) if self.n_states == 7 else [ENDING, *evenly(5)]

    def _text(self) -> str:
        marks = ["(o)" if place == self._state[0] else "( )" for place in range(self.n_states)]
        upper = " ".join(marks[:-1])
        return f"{upper}\n{marks[-1]:^{len(upper)}}\n{self._caption()}\n"

    def picture(self) -> Surface:
        from tdgym.envs.drawing import chains

        return chains.draw(chains.baird(self.n_states), self._state[0], self._caption())

    def _caption(self) -> str:
        if self._state[0] == self.n_states:
            return "ended"
        named = self.n_actions > 1 and self.last_action is not None
        action = ("solid: " if self.last_action == SOLID else "dashed: ") if named else ""
        return f"{action}state {self._state[0] + 1}"
