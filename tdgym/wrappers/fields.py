"""Receptive fields around centres: the geometry of radial basis functions and coarse coding."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.wrappers import bounds, codes
from tdgym.wrappers.bounds import Bounds
from tdgym.wrappers.encoder import MAX_DENSE, Code, check_size


@jit.trusted
class Distances(NamedTuple):
    """The squared distance to each centre."""

    centres: NDArray[np.float64]  # by dimension, then centre

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(out)):
            out[i] = 0.0
        for d in range(len(self.centres)):
            place = observation[d]
            for i in range(len(out)):
                gap = place - self.centres[d, i]
                out[i] += gap * gap


def points(name: str, given: Any, dimensions: int) -> NDArray[np.float64]:
    """A user's observations as flat rows."""
    if np.ndim(given) and math.prod(np.shape(given)[1:]) == dimensions:
        given = np.reshape(given, (-1, dimensions))
    rows = checks.numbers(name, given, (None, dimensions))
    check_size(len(rows), f"use fewer {name}", MAX_DENSE)
    return rows


def widths(name: str, given: Any, dimensions: int) -> list[float]:
    """A width for each dimension, as a fraction of its range."""
    values = [checks.positive(name, v) for v in bounds.per_dimension(name, given, dimensions)]
    if min(values) < 1e-100:
        raise ValueError(f"{name} is too small to work with: {min(values)}")
    return values


def distances(region: Bounds, centres: NDArray[np.float64], width: Any, covariance: Any) -> Code:
    """Squared distances, in units of either the widths or the covariance."""
    n = len(region.low)
    if covariance is None:
        whitening = np.diag(1 / np.array(width))
    else:
        matrix = checks.numbers("covariance", covariance, (n, n))
        scaled = matrix / np.outer(region.width, region.width)
        if not np.allclose(scaled, scaled.T) or np.linalg.eigvalsh(scaled).min() <= 1e-200:
            raise ValueError("covariance must be symmetric and positive definite")
        whitening = np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(scaled)))
    whitened = whitening @ ((centres - region.low) / region.width).T
    if np.abs(whitened).max() > 1e150:
        raise ValueError("some centers are too far outside the bounds to work with")
    code = codes.then(codes.Affine(whitening, np.zeros(n)), n, Distances(whitened.copy()))
    return codes.in_unit_box(region, code)
