"""The noisy cross-entropy method: Szita and Lőrincz (2006)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.agents.tetris.learner import MAX_GAMES, BatchLearner, Search
from tdgym.agents.tetris.splitting import LEAST_PIECES, ensemble
from tdgym.agents.tetris.workers import Iteration
from tdgym.wrappers import layers

# From zeros, two seeds in five stall at a few thousand lines, on weights that chiefly shun height.
START_WITH_HEIGHTS = {"differences": -20.0, "holes": -100.0}
BY_COLUMN = "heights", "differences"


class CrossEntropy(BatchLearner):
    """Draws controllers from a normal distribution, and refits it to those that score best.

        mean ← the elite's mean        variance ← the elite's variance + noise

    Without noise, the variance collapses long before the weights are good.

    Args:
        population: How many controllers each iteration draws.
        elite: How many of them are kept.
        games: How many each of them plays.
        pieces: Or, in place of whole games, estimate its score from so many pieces, by splitting
            the games that get high. Where games are long, that is far less noisy for its cost.
        symmetric: Give each column the weights of its mirror image, as the game is symmetric.
        variance: Each weight's, at the start. The mean starts at 0 by default, but beside the
            columns' heights at -20 for their differences and -100 for holes.
        noise: What the first iteration adds to the variance.
        fade: How much less each later one adds, down to 0.
        options: Those of `BatchLearner`.
    """

    def __init__(
        self,
        env: layers.Env,
        *,
        population: int = 100,
        elite: int | None = None,
        games: int = 1,
        pieces: int | None = None,
        symmetric: bool = False,
        variance: float = 100.0,
        noise: float = 5.0,
        fade: float = 0.1,
        **options: Any,
    ) -> None:
        self._population = checks.whole("population", population, 2, MAX_GAMES)
        elite = -(-self._population // 10) if elite is None else elite
        self._elite = checks.whole("elite", elite, high=self._population)
        self._games = checks.whole("games", games, high=MAX_GAMES // self._population)
        self._pieces = None if pieces is None else checks.whole("pieces", pieces, LEAST_PIECES)
        self._symmetric = checks.flag("symmetric", symmetric)
        self._variance = checks.positive("variance", variance)
        self._noise = checks.not_negative("noise", noise)
        self._fade = checks.not_negative("fade", fade)
        super().__init__(env, **options)

    @property
    def settings(self) -> dict[str, Any]:
        sizes = {"population": self._population, "elite": self._elite, "games": self._games}
        spreads = {"variance": self._variance, "noise": self._noise, "fade": self._fade}
        shortcuts = {"pieces": self._pieces, "symmetric": self._symmetric}
        return {**sizes, **shortcuts, **spreads, **super().settings}

    def _usual_start(self, names: list[str]) -> list[float]:
        start = START_WITH_HEIGHTS if "heights" in _features(names) else {}
        return [start.get(feature, 0.0) for feature in _features(names)]

    def _first_search(self, weights: NDArray[np.float64]) -> Search:
        return {"weights": weights, "variance": np.full(len(weights), self._variance)}

    def _improve(self, search: Search, iteration: Iteration) -> Search:
        mean, spread = search["weights"], np.sqrt(search["variance"])
        drawn = iteration.rng.normal(mean, spread, (self._population, len(mean)))
        if self._symmetric:
            for feature in BY_COLUMN:
                row = np.flatnonzero(np.equal(_features(self.names), feature))
                drawn[:, row] = drawn[:, np.minimum(row, row[::-1])]
        games = [game for weights in drawn for game in iteration.games(weights, self._games)]
        if self._pieces is None:
            scores = [float(game.lines()) for game in iteration.run(games)]
        else:
            scores = [
                job.score() for job in iteration.run(list(map(ensemble, games)), self._pieces)
            ]
        lines = np.reshape(scores, (self._population, -1)).sum(axis=1)
        elite = drawn[np.argsort(-lines, kind="stable")[: self._elite]]
        noise = max(self._noise - self._fade * self.iterations, 0)
        return {"weights": elite.mean(axis=0), "variance": elite.var(axis=0) + noise}


def _features(names: list[str]) -> list[str]:
    """The feature that each weight belongs to: "heights" for "heights[3]"."""
    return [name.partition("[")[0] for name in names]
