"""Plays a learner's games on several threads, with the same outcome for any number of them."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.tetris.game import Game, new_game
from tdgym.agents.values.rows import Reading
from tdgym.envs.tetris.feature_sets import Afterstates
from tdgym.envs.tetris.greedy import Greedy, greedy

BURST = 140_000  # pieces between looks at Ctrl-C: a multiple of what any job takes at a time


class Job(Protocol):
    """Some play, as a `jit.trusted` that keeps its own results."""

    def run(self, pieces: int) -> int:
        """Place so many pieces, or fewer if the job ends, and return how many."""


class Iteration:
    """Does the work of one iteration.

    Attributes:
        rng: The iteration's random numbers. Draw them only from the calling thread.
        pieces: How many have been placed.
    """

    def __init__(
        self,
        afterstates: Afterstates,
        reading: Reading,
        max_pieces: int,
        rng: np.random.Generator,
        pool: Executor,
        stop: list[Any],
    ) -> None:
        self.afterstates, self.reading, self.max_pieces = afterstates, reading, max_pieces
        self.rng, self.pool, self.stop = rng, pool, stop
        self.pieces = 0

    def player(self, weights: NDArray[np.float64]) -> Greedy:
        return greedy(self.afterstates, weights, self.reading)

    def games(self, weights: NDArray[np.float64], n: int) -> list[Game]:
        """New games of one player, each with its own pieces."""
        player = self.player(weights)
        return [
            new_game(player, seed) for seed in self.rng.integers(2**64, size=n, dtype=np.uint64)
        ]

    def run[J: Job](self, jobs: Sequence[J], pieces: int | None = None) -> Sequence[J]:
        """Run each job to its end, or for so many pieces: by default, the most that a game gets."""
        limit = self.max_pieces if pieces is None else pieces

        def work(job: J) -> int:
            run, placed = jit.bind(type(job).run, job, 0, nogil=True, exclusive=True), 0
            while placed < limit and not self.stop:
                burst = min(BURST, limit - placed)
                placed += (done := run(burst))
                if done < burst:
                    break
            return placed

        self.pieces += sum(self.pool.map(work, jobs))
        if self.stop:
            raise Stopped
        return jobs


class Stopped(Exception):
    """Ctrl-C came in the middle of an iteration, whose results are therefore not whole."""
