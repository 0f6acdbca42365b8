"""A greedy game of Tetris, as the learners play it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.tetris.greedy import Greedy
from tdgym.envs.tetris.rules import EXTRAS, LINES, PLACED
from tdgym.splitmix import Random


@jit.trusted
class Game(NamedTuple):
    """A game with pieces of its own."""

    player: Greedy
    state: NDArray[np.int64]
    random: Random

    def begin(self) -> None:
        self.player.rules.begin(self.state, self.random.random())

    def place(self, action: int) -> tuple[float, bool]:
        return self.player.rules.play(self.state, action, self.random.random())

    def turn(self) -> tuple[float, bool]:
        """Place one piece greedily. Returns the lines cleared, and whether it lost."""
        action = self.player.best(self.state)
        return self.player.rules.settle(self.state, action, self.random.random())

    def run(self, pieces: int) -> int:
        """Place so many pieces, or fewer if the game ends, and return how many."""
        for placed in range(pieces):
            if self.turn()[1]:
                return placed
        return pieces

    def lines(self) -> int:
        return int(self.state[self.player.rules.width + LINES])

    def pieces(self) -> int:
        return int(self.state[self.player.rules.width + PLACED])


@jit.inline
def copy_state(state: NDArray[np.int64], into: NDArray[np.int64]) -> None:
    for i in range(len(state)):
        into[i] = state[i]


def new_game(player: Greedy, seed: np.uint64) -> Game:
    state = np.zeros(player.rules.width + EXTRAS, np.int64)
    game = Game(player, jit.small(state), Random(np.array([seed], np.uint64)))
    with np.errstate(over="ignore"):
        game.begin()
    return game
