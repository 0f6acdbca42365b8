"""Locally weighted linear regression, which scikit-learn lacks."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdgym import checks

BATCH = 4096


class LocallyWeighted:
    """Answers each query with a linear fit to its nearest samples, the nearer counting more.

    It has scikit-learn's `fit` and `predict`. Answers are kept within the range of those samples'
    targets: extrapolating from them makes fitted Q iteration diverge.

    Args:
        neighbors: How many samples each fit uses.
        ridge: A penalty on the slopes, in units of the neighbourhood's radius.
    """

    def __init__(self, neighbors: int = 12, ridge: float = 0.01) -> None:
        self.neighbors = checks.whole("neighbors", neighbors, low=2)
        self.ridge = checks.positive("ridge", ridge)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        from scipy.spatial import KDTree

        self._tree = KDTree(checks.numbers("X", X, (None, None)))
        self._targets = checks.numbers("y", y, (self._tree.n,))
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        queries = checks.numbers("X", X, (None, self._tree.m))
        return np.concatenate(
            [self._answer(queries[i : i + BATCH]) for i in range(0, len(queries), BATCH)]
        )

    def _answer(self, queries: NDArray[np.float64]) -> NDArray[np.float64]:
        distances, near = self._tree.query(
            queries, np.arange(min(self.neighbors, self._tree.n)) + 1
        )
        radius = np.maximum(distances[:, -1:], 1e-12)
        offsets = (self._tree.data[near] - queries[:, None]) / radius[..., None]
        design = np.concatenate([np.ones((*near.shape, 1)), offsets], axis=2)
        weighted = (design * np.exp(-2 * (distances / radius) ** 2)[..., None]).mT
        penalty, targets = np.diag([0, *[self.ridge] * self._tree.m]), self._targets[near]
        fits = np.linalg.solve(weighted @ design + penalty, weighted @ targets[..., None])
        return np.asarray(np.clip(fits[:, 0, 0], targets.min(axis=1), targets.max(axis=1)))
