"""The random walk of Example 9.1 in Sutton and Barto's Reinforcement Learning (2nd edition)."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from tdgym import checks, jit
from tdgym.envs.base import Rule, State
from tdgym.envs.finite import Draws, FiniteEnv, evenly

if TYPE_CHECKING:
    from pygame import Surface

MAX_STATES = 10**9


@jit.trusted
class RandomWalk(NamedTuple):
    """The rules. The state is (place, previous place), counted from 0.

    A walker who has left the row stands at -1 or `n_states`.
    """

    n_states: int
    max_jump: int

    def middle(self) -> int:
        return (self.n_states - 1) // 2

    def nearest(self, place: int) -> int:
        """The state of the row that is nearest to a place."""
        return 0 if place < 0 else self.n_states - 1 if place >= self.n_states else place

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = self.middle()

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        if not 0 <= state[0] < self.n_states:
            return 0.0, True
        jump = int(rng.random() * 2 * self.max_jump) - self.max_jump
        if jump >= 0:
            jump += 1  # the walker never stands still
        state[1] = state[0]
        state[0] += jump
        if state[0] < 0:
            state[0] = -1
            return -1.0, True
        if state[0] >= self.n_states:
            state[0] = self.n_states
            return 1.0, True
        return 0.0, False

    def observe(self, state: State, out: Any) -> None:
        out[0] = self.nearest(state[0])

    def checked(self) -> Self:
        return type(self)(
            *(checks.whole(*field, 1, MAX_STATES) for field in self._asdict().items())
        )


class RandomWalkEnv(FiniteEnv):
    """A walker jumps left or right at random until it leaves a row of states.

    Spaces:
        The observation is the state, counted from 0: the book's state 1 is 0. The only action
        is 0. Each jump is uniform over ±1 to ±`max_jump`.

    Rewards:
        -1 for leaving on the left, +1 on the right, otherwise 0; undiscounted.

    Start:
        In the middle (the book's 500 of 1,000), or at `options={"state": observation}`.

    Ending:
        Terminates on leaving the row. The last observation is the state at that end.

    Args:
        n_states: The length of the row.
        max_jump: The longest jump. `n_states=19, max_jump=1` is the book's 19-state walk.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012
    rules: RandomWalk
    max_jump = Rule[int]()

    def __init__(
        self, n_states: int = 1000, max_jump: int = 100, render_mode: str | None = None
    ) -> None:
        rules = RandomWalk(n_states, max_jump).checked()
        super().__init__(rules, rules.n_states, 1, render_mode)

    @property
    def settings(self) -> dict[str, Any]:
        return self.rules._asdict()

    def draws(self) -> Draws:
        return evenly(2 * self.rules.max_jump)

    def _text(self) -> str:
        n, place = self.rules.n_states, self._state[0]
        width = min(n, 61)
        row = ["|", *"." * width, "|"]
        row[1 + place * width // n] = "o"
        return f"-1 {''.join(row)} +1\n{caption(place, n)}\n"

    def picture(self) -> Surface:
        from tdgym.envs.drawing import random_walk

        return random_walk.draw(self.rules, *self._state)


def caption(place: int, n_states: int) -> str:
    """Where the walker is, in the book's numbering."""
    if place < 0:
        return "left the row: reward -1"
    if place >= n_states:
        return "left the row: reward +1"
    return f"state {place + 1:,} of {n_states:,}"
