"""λ-policy iteration: Bertsekas and Ioffe (1996), as in Scherrer, JMLR 14 (2013), section 6."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.tetris.game import Game
from tdgym.agents.tetris.learner import MAX_GAMES, BatchLearner, Search
from tdgym.agents.tetris.workers import Iteration
from tdgym.wrappers import layers


@jit.trusted
class Regression(NamedTuple):
    """A greedy game, summing A = Σ x xᵀ and b = Σ δ z so that none of it need be stored."""

    game: Game
    w: NDArray[np.float64]
    lam: float
    x: NDArray[np.float64]
    x_next: NDArray[np.float64]
    z: NDArray[np.float64]
    A: NDArray[np.float64]
    b: NDArray[np.float64]

    def run(self, pieces: int) -> int:
        game, x, x_next, z, n = self.game, self.x, self.x_next, self.z, len(self.w)
        for placed in range(pieces):
            action = game.player.best(game.state)
            game.player.features(game.state, action, x_next)
            delta, lost = game.place(action)
            for i in range(n):
                delta += self.w[i] * (x_next[i] - x[i])
            for i in range(n):
                z[i] = self.lam * z[i] + x[i]
                self.b[i] += delta * z[i]
                for j in range(n):
                    self.A[i, j] += x[i] * x[j]
            for i in range(n):
                x[i] = x_next[i]
            if lost:
                return placed
        return pieces


class LambdaPolicyIteration(BatchLearner):
    """Plays greedily, then fits the values of the boards met to their lambda-returns.

        w ← argmin Σₜ (w' · xₜ − w · xₜ − Σₖ λᵏ δₜ₊ₖ)²  over w'

    Args:
        lam: λ, from 0 for value iteration to 1 for policy iteration.
        games: How many each iteration plays.
        options: Those of `BatchLearner`.
    """

    _learns_values = True

    def __init__(
        self, env: layers.Env, *, lam: float = 0.9, games: int = 100, **options: Any
    ) -> None:
        self._lam = checks.fraction("lam", lam)
        self._games = checks.whole("games", games, high=MAX_GAMES)
        super().__init__(env, **options)

    @property
    def settings(self) -> dict[str, Any]:
        return {"lam": self._lam, "games": self._games, **super().settings}

    def _improve(self, search: Search, iteration: Iteration) -> Search:
        w, n = search["weights"], len(search["weights"])

        def regression(game: Game) -> Regression:
            x, x_next, z, b = map(jit.shaped, np.zeros((4, n)))
            A = jit.shaped(np.zeros((n, n)))
            return Regression(game, jit.shaped(w.copy()), self._lam, x, x_next, z, A, b)

        jobs = iteration.run([regression(game) for game in iteration.games(w, self._games)])
        A, b = np.sum([job.A for job in jobs], axis=0), np.sum([job.b for job in jobs], axis=0)
        return {"weights": w + np.linalg.lstsq(A, b)[0]}
