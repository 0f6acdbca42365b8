"""The random walk of Example 9.1 in Sutton and Barto's Reinforcement Learning (2nd edition)."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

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

Size = Annotated[int, partial(checks.whole, high=10**9)]


class RandomWalkEnv(Chain):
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

    metadata = {"render_fps": 8}  # noqa: RUF012
    always_ends = True
    n_states: Size = 1000
    max_jump: Size = 100

    def spaces(self) -> Spaces:
        return Discrete(self.n_states), Discrete(1)

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = state[1] = middle(self.n_states)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        place, n_states, max_jump = state[0], self.n_states, self.max_jump
        if not 0 <= place < n_states:
            return 0.0, True
        jump = int(rng.random() * 2 * max_jump) - max_jump
        if jump >= 0:
            jump += 1  # the walker never stands still
        state[0], state[1] = place + jump, place
        if state[0] < 0:
            state[0] = -1
            return -1.0, True
        if state[0] >= n_states:
            state[0] = n_states
            return 1.0, True
        return 0.0, False

    def observe(self, state: State, out: NDArray[np.float64]) -> None:
        out[0] = nearest(state[0], self.n_states)

    def draws(self) -> NDArray[np.float64]:
        return evenly(2 * self.max_jump)

    def text(self, state: State) -> str:
        n, place = self.n_states, state[0]
        width = min(n, 61)
        row = ["|", *"." * width, "|"]
        row[1 + place * width // n] = "o"
        return f"-1 {''.join(row)} +1\n{caption(place, n)}\n"

    def draw(self, state: State) -> Surface:
        from tdgym.envs.drawing import random_walk

        return random_walk.draw(self.n_states, self.max_jump, *state)


def middle(n_states: int) -> int:
    return (n_states - 1) // 2


def nearest(place: int, n_states: int) -> int:
    """The state of the row that is nearest to a place."""
    return 0 if place < 0 else n_states - 1 if place >= n_states else place


def caption(place: int, n_states: int) -> str:
    """Where the walker is, in the book's numbering."""
    if place < 0:
        return "left the row: reward -1"
    if place >= n_states:
        return "left the row: reward +1"
    return f"state {place + 1:,} of {n_states:,}"
