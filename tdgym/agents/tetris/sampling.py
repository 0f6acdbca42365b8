"""Samples of the positions that a controller meets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.tetris.game import Game, copy_state
from tdgym.agents.tetris.workers import Iteration

GROUPS = 16


class Count(jit.Variables):
    done: int


@jit.trusted
class Sampler(NamedTuple):
    """Greedy play, game after game, keeping one afterstate in every `spacing`."""

    game: Game
    spacing: int
    states: NDArray[np.int64]
    x: NDArray[np.float64]
    lost: NDArray[np.bool_]
    so_far: Count

    def run(self, pieces: int) -> int:
        game = self.game
        for _ in range(pieces):
            row, wait = divmod(self.so_far.done, self.spacing)
            action = game.player.best(game.state)
            if not wait:
                game.player.features(game.state, action, self.x[row])
            lost = game.place(action)[1]
            if not wait:
                copy_state(game.state, self.states[row])
                self.lost[row] = lost
            if lost:
                game.begin()
            self.so_far.done += 1
        return pieces


class Group(NamedTuple):
    """States, and the features that each had as an afterstate."""

    states: NDArray[np.int64]
    x: NDArray[np.float64]


def sample(iteration: Iteration, weights: NDArray[np.float64], n: int, spacing: int) -> list[Group]:
    """About n positions, in `GROUPS` groups. Lost boards are left out."""
    size = -(-n // GROUPS)

    def sampler(game: Game) -> Sampler:
        states, x = np.zeros((size, len(game.state)), np.int64), np.zeros((size, len(weights)))
        return Sampler(game, spacing, states, x, np.zeros(size, bool), Count())

    jobs = iteration.run(
        [sampler(game) for game in iteration.games(weights, GROUPS)], size * spacing
    )
    return [Group(job.states[~job.lost], job.x[~job.lost]) for job in jobs]
