"""An evolution strategy for controllers whose games are too long to play out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.tetris.learner import MAX_GAMES, BatchLearner, Search
from tdgym.agents.tetris.sampling import sample
from tdgym.agents.tetris.splitting import LEAST_PIECES, ensemble
from tdgym.agents.tetris.workers import Iteration
from tdgym.envs.tetris.feature_sets import Afterstates
from tdgym.wrappers import layers
from tdgym.wrappers.afterstate_features import ENDS, LEGAL, REWARD

DELLACHERIE = {
    "landing_height": -1.0,
    "eroded_cells": 1.0,
    "row_transitions": -1.0,
    "column_transitions": -1.0,
    "holes": -4.0,
    "wells": -1.0,
    "well_depths": -1.0,
}
ADAPTING = 0.05  # how far each iteration moves the covariance
AVERAGING = 0.1  # and how much of its mean goes into the weights, late in the search
RIVALS, POSITIONS = 3, 10_000  # from which the first covariance is measured


class EvolutionStrategy(BatchLearner):
    """Like `CrossEntropy`, with a full covariance and scores estimated by splitting.

    Controllers are drawn in mirrored pairs, and the better half count by rank. The covariance
    follows their steps, as in the rank-μ update of CMA-ES. It starts as the inverse covariance of
    the features between the best few moves, so that every direction changes play about as much.
    The weights are a running average of the means, which wander with the noise.

    Args:
        population: How many controllers each iteration draws. It must be even.
        pieces: How many each of them places.
        spread: The size of the first steps, beside that of the weights.
        options: Those of `BatchLearner`. It starts from Dellacherie's weights where it has his
            features, and by default keeps the last weights.
    """

    def __init__(
        self,
        env: layers.Env,
        *,
        population: int = 100,
        pieces: int = 60_000,
        spread: float = 0.4,
        **options: Any,
    ) -> None:
        self._population = checks.whole("population", population, 4, MAX_GAMES)
        if self._population % 2:
            raise ValueError(f"population must be even, for mirrored pairs, not {population}")
        self._pieces = checks.whole("pieces", pieces, LEAST_PIECES)
        self._spread = checks.positive("spread", spread)
        super().__init__(env, **{"keep": "last", **options})

    @property
    def settings(self) -> dict[str, Any]:
        own = {"population": self._population, "pieces": self._pieces, "spread": self._spread}
        return {**own, **super().settings}

    def _usual_start(self, names: list[str]) -> list[float]:
        if "landing_height" not in names:
            return super()._usual_start(names)
        return [DELLACHERIE.get(name, 0.0) for name in names]

    def _first_search(self, weights: NDArray[np.float64]) -> Search:
        return {"weights": weights, "mean": weights, "covariance": np.zeros((len(weights),) * 2)}

    def _improve(self, search: Search, iteration: Iteration) -> Search:
        mean, covariance, half = search["mean"], search["covariance"], self._population // 2
        if not covariance.any():
            covariance = self._first_covariance(mean, iteration)
        steps = iteration.rng.standard_normal((half, len(mean))) @ np.linalg.cholesky(covariance).T
        steps = np.vstack([steps, -steps])
        jobs = iteration.run(
            [ensemble(*iteration.games(mean + step, 1)) for step in steps], self._pieces
        )

        elite = steps[np.argsort([-job.score() for job in jobs], kind="stable")[:half]]
        by_rank = np.log((half + 0.5) / np.arange(1, half + 1))
        by_rank /= by_rank.sum()
        mean = mean + by_rank @ elite
        covariance = (1 - ADAPTING) * covariance + ADAPTING * (elite.T * by_rank) @ elite
        share = max(AVERAGING, min(1, 4 / (1 + self.iterations)))
        weights = (1 - share) * search["weights"] + share * mean
        return {"weights": weights, "mean": mean, "covariance": covariance}

    def _first_covariance(
        self, weights: NDArray[np.float64], iteration: Iteration
    ) -> NDArray[np.float64]:
        states = np.concatenate(
            [group.states for group in sample(iteration, weights, POSITIONS, 3)]
        )
        rows = np.zeros((len(states), self._n_actions, len(weights) + 3), np.float32)
        encode = jit.bind(Afterstates.encode, self._afterstates, states[0], rows[0, 0])
        for state, table in zip(states, rows, strict=True):
            encode(state, table.ravel())
        x, safe = rows[..., :REWARD], rows[..., LEGAL] > rows[..., ENDS]
        order = np.argsort(np.where(safe, -x @ weights, np.inf), kind="stable")[:, : 1 + RIVALS]
        top = np.take_along_axis(x, order[..., None], axis=1).astype(np.float64)
        gaps = (top[:, 1:] - top[:, :1])[np.take_along_axis(safe, order, axis=1)[:, 1:]]
        metric = gaps.T @ gaps / max(len(gaps), 1)
        metric += np.diag(0.05 * np.diag(metric) + 0.02)  # for features that are redundant or rare
        size = weights @ metric @ weights or 1.0
        return np.asarray(np.linalg.inv(metric) * size * self._spread**2 / len(weights))
