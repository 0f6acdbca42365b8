"""Gaussian radial basis functions: Sutton and Barto (2nd edition), section 9.5.5."""

import math
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.settings import Fixed
from tdgym.wrappers import bounds, codes, fields
from tdgym.wrappers.encoder import MAX_DENSE, Code, Encoder, check_size, input_space
from tdgym.wrappers.tilings import row_major

# Beyond this squared distance a Gaussian is below 1e-14. As 0 it costs an agent nothing.
FAR = 65.0
# Wider Gaussians blur the mountain car's values too much to learn a good policy from.
OVERLAP = 0.7


@jit.inline
def gaussians(squares: NDArray[np.float64], normalize: int) -> None:
    """Replace squared distances with their Gaussians."""
    nearest, total = 0.0, 0.0
    if normalize:  # measured from the nearest centre, so that the sum cannot vanish
        nearest = squares[0]
        for i in range(len(squares)):
            nearest = min(nearest, squares[i])
    for i in range(len(squares)):
        square = squares[i] - nearest
        squares[i] = math.exp(-square / 2) if square < FAR else 0.0
        total += squares[i]
    if normalize:
        for i in range(len(squares)):
            squares[i] /= total


@jit.trusted
class Scattered(NamedTuple):
    """Gaussians around any centres."""

    distances: Code
    normalize: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.distances.encode(observation, out)
        gaussians(out, self.normalize)


@jit.trusted
class Grid(NamedTuple):
    """Gaussians on a grid are products of one for each dimension, which saves most of the exp."""

    marks: NDArray[np.float64]  # by dimension: the grid's lines
    sides: NDArray[np.int64]
    width: NDArray[np.float64]
    factors: NDArray[np.float64]
    normalize: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        out[0], filled = 1.0, 1
        for d in range(len(self.sides) - 1, -1, -1):
            factors = self.factors[: self.sides[d]]
            for line in range(len(factors)):
                gap = (observation[d] - self.marks[d, line]) / self.width[d]
                factors[line] = gap * gap
            gaussians(factors, self.normalize)
            for line in range(len(factors) - 1, -1, -1):
                factor, start = factors[line], np.uint64(line * filled)
                for i in range(filled):
                    out[start + np.uint64(i)] = factor * out[i]
            filled *= len(factors)


class RadialBasis(Encoder):
    """Emits a Gaussian of the distance to each of some centres.

        x[i] = exp(−|s − c[i]|² / 2σ²)

    Args:
        env: Any environment that `input_space` accepts.
        centers: The points along each dimension of a grid from bound to bound: one number, or one
            for each. Or an array of observations.
        width: σ as a fraction of the range: one number, or one for each dimension. By default, 0.7
            of the spacing of a grid of that many centres.
        covariance: A full matrix in place of `width`, in the observation's own units.
        normalize: Divide the features by their sum.
        low: The lower bounds: one number, or one for each dimension. None keeps the space's.
        high: The upper bounds, likewise.

    Attributes:
        centers: The centres as rows, in the order of the features.
    """

    centers = Fixed[NDArray[np.float64]]()

    def __init__(
        self,
        env: gym.Env[Any, Any],
        centers: Any = 10,
        width: Any = None,
        *,
        covariance: Any = None,
        normalize: bool = False,
        low: Any = None,
        high: Any = None,
    ) -> None:
        region = bounds.resolve(input_space(env), low, high)
        n, normalize = len(region.low), checks.flag("normalize", normalize)
        if width is not None and covariance is not None:
            raise ValueError("give either width= or covariance=, not both")

        on_grid = np.ndim(centers) == 0 or (np.ndim(centers) == 1 and (n > 1 or _is_count(centers)))
        if on_grid:
            sides = bounds.counts("centers", centers, n)
            cure = "give an array of centers, or use TileCoding with hashing (hash_size=)"
            check_size(math.prod(sides), cure, MAX_DENSE)
            lines = [np.linspace(0, 1, side) if side > 1 else np.array([0.5]) for side in sides]
            places = np.arange(math.prod(sides))[:, None] // row_major(sides) % sides
            unit = np.column_stack([line[at] for line, at in zip(lines, places.T, strict=True)])
            self.centers = region.low + region.width * unit
        else:
            self.centers = fields.points("centers", centers, n)
        if covariance is None:
            along = sides if on_grid else len(self.centers) ** (1 / n)
            spacing = 1 / np.maximum(np.subtract(along, 1), 1)
            width = fields.widths("width", OVERLAP * spacing if width is None else width, n)

        code: Code
        if on_grid and covariance is None:
            marks = np.array([np.pad(line, (0, max(sides) - len(line))) for line in lines])
            grid = Grid(marks, np.array(sides), np.array(width), np.zeros(max(sides)), normalize)
            code = codes.in_unit_box(region, grid)
        else:
            code = Scattered(fields.distances(region, self.centers, width, covariance), normalize)
        super().__init__(
            env,
            code,
            gym.spaces.Box(0, 1, (len(self.centers),), np.float64),
            centers=(sides if n > 1 else sides[0]) if on_grid else self.centers.tolist(),
            width=width,
            covariance=None if covariance is None else np.asarray(covariance).tolist(),
            normalize=normalize,
            **region.settings,
        )
        if normalize:
            self.least_square = 1 / len(self.centers)


def _is_count(centers: Any) -> bool:
    """In one dimension, [10] is a count, where [10.0] or [3, 10] are places."""
    return len(centers) == 1 and np.asarray(centers).dtype.kind in "iu"
