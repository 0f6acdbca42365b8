"""Coarse coding: Sutton and Barto (2nd edition), section 9.5.3."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.settings import Fixed
from tdgym.wrappers import bounds, codes, fields
from tdgym.wrappers.encoder import MAX_DENSE, MAX_FEATURES, Encoder, input_space

COVERAGE = 0.1  # the share of fields that a typical observation lies in, by default


@jit.trusted
class Inside(NamedTuple):
    """Turns distances, in radii, into whether the observation is in each field."""

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(out)):
            out[i] = observation[i] <= 1


class CoarseCoding(Encoder):
    """Emits whether the observation lies in each of some overlapping fields.

    The result is a `MultiBinary`. The fields are balls, or ellipsoids.

    Args:
        env: Any environment that `input_space` accepts.
        centers: How many fields to scatter at random, or an array of observations to put them at.
        radius: As a fraction of the range: one number, or one for each dimension to elongate the
            fields. By default an observation lies in about a tenth of them.
        covariance: A matrix Σ in place of `radius`, in the observation's own units, for slanted
            fields: (s − c)ᵀ Σ⁻¹ (s − c) ≤ 1.
        low: The lower bounds: one number, or one for each dimension. None keeps the space's.
        high: The upper bounds, likewise.
        seed: Fixes random centres.

    Attributes:
        centers: The centres as rows, in the order of the features.
    """

    centers = Fixed[NDArray[np.float64]]()

    def __init__(
        self,
        env: gym.Env[Any, Any],
        centers: Any = 256,
        radius: Any = None,
        *,
        covariance: Any = None,
        low: Any = None,
        high: Any = None,
        seed: int | None = 0,
    ) -> None:
        region = bounds.resolve(input_space(env), low, high)
        n, rng = len(region.low), np.random.default_rng(checks.seed(seed))
        if radius is not None and covariance is not None:
            raise ValueError("give either radius= or covariance=, not both")
        if np.ndim(centers) == 0:
            count = checks.whole("centers", centers, high=min(MAX_DENSE, MAX_FEATURES // n))
            centers = region.low + region.width * rng.random((count, n))
        self.centers = fields.points("centers", centers, n)
        if covariance is None:
            if radius is None:
                some = (rng.choice(self.centers, 1000) - region.low) / region.width
                others = rng.random(some.shape)
                if region.integers:
                    others = (others * (region.width + 1)).astype(int) / region.width
                radius = np.quantile(np.linalg.norm(some - others, axis=1), COVERAGE) or 1e-9
            radius = fields.widths("radius", radius, n)

        distances = fields.distances(region, self.centers, radius, covariance)
        super().__init__(
            env,
            codes.then(distances, len(self.centers), Inside()),
            gym.spaces.MultiBinary(len(self.centers)),
            centers=self.centers.tolist(),
            radius=radius,
            covariance=None if covariance is None else np.asarray(covariance).tolist(),
            **region.settings,
        )
