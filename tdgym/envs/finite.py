"""What the tasks with numbered states share, including their exact model."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.base import Rules, State, TaskEnv
from tdgym.settings import Fixed

MAX_OUTCOMES = 5_000_000

# The boundaries in [0, 1] between values of `rng.random()` that the rules treat differently.
type Draws = Sequence[float] | NDArray[np.float64]
type Outcome = tuple[float, int, float, bool]


def evenly(n: int) -> Draws:
    """Boundaries between n equally likely draws."""
    return np.linspace(0, 1, checks.whole("the outcomes of a step", n, high=MAX_OUTCOMES) + 1)


class Loaded(NamedTuple):
    """A generator that always draws the same number."""

    draw: float

    def random(self) -> float:
        return self.draw


@functools.lru_cache(maxsize=2, typed=True)
def _tabulate(
    rules: Any, n_states: int, n_actions: int, chances: tuple[tuple[float, Any], ...]
) -> dict[int, dict[int, list[Outcome]]]:
    """Play the rules from each state, with each action and each draw."""
    checks.whole(
        "the outcomes in the model", n_states * n_actions * len(chances), high=MAX_OUTCOMES
    )

    def outcome(place: int, action: int, chance: float, rng: Any) -> Outcome:
        state, seen = [place, place], [0]
        reward, terminated = rules.move(state, action, rng)
        rules.observe(state, seen)
        return chance, seen[0], reward, terminated

    return {
        place: {a: [outcome(place, a, *each) for each in chances] for a in range(n_actions)}
        for place in range(n_states)
    }


class FiniteEnv(TaskEnv):
    """A task whose state is (place, previous place), and whose rules draw at most once a step.

    A place of -1 or `n_states` is outside, where an episode has ended.
    """

    n_states = Fixed[int]()

    def __init__(
        self, rules: Rules, n_states: int, n_actions: int, render_mode: str | None
    ) -> None:
        super().__init__(rules, Discrete(n_states), n_actions, render_mode)
        self.n_states = n_states

    @abstractmethod
    def draws(self) -> Draws:
        """Where the rules' treatment of a random number changes."""

    @property
    def P(self) -> dict[int, dict[int, list[Outcome]]]:
        """`P[state][action]` lists (probability, next state, reward, terminated).

        This is the form of Gymnasium's toy-text tasks. Like environments share one table.
        """
        rules: Any = self.rules  # a NamedTuple, and so hashable
        return _tabulate(rules, self.n_states, self.n_actions, self._chances())

    @property
    def initial_state_distrib(self) -> NDArray[np.float64]:
        """The probability of starting in each state."""
        start, state = np.zeros(self.n_states), self.blank_state()
        for chance, rng in self._chances():
            self.rules.start(state, rng)
            start[state[0]] += chance
        return start

    def _chances(self) -> tuple[tuple[float, Any], ...]:
        edges = np.unique(self.draws()).tolist()
        return tuple((high - low, Loaded((low + high) / 2)) for low, high in pairwise(edges))

    def blank_state(self) -> State:
        return [0, 0]

    def _checked_state(self, values: list[Any]) -> State:
        if len(values) == 2:
            return [
                checks.whole("the place", values[0], -1, self.n_states),
                self._inside(values[1]),
            ]
        return [self._inside(values[0] if len(values) == 1 else values)] * 2

    def _inside(self, value: Any) -> int:
        return checks.whole("the state", value, 0, self.n_states - 1)

    def _observation(self) -> Any:
        observation = [0]
        self.rules.observe(self._state, observation)
        return observation[0]
