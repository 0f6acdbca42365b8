"""Small encodings that the encoders are put together from."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.spaces import limits
from tdgym.wrappers.bounds import Bounds
from tdgym.wrappers.encoder import Code


@jit.trusted
class Then(NamedTuple):
    """Encodes what another code has made."""

    first: Code
    between: NDArray[Any]
    second: Code

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.first.encode(observation, self.between)
        self.second.encode(self.between, out)


def then(first: Code, size: int, second: Code, dtype: Any = np.float64) -> Then:
    """Chain two codes, the first of which makes `size` numbers."""
    return Then(first, jit.small(np.zeros(size, dtype)), second)


@jit.trusted
class Stretch(NamedTuple):
    """Maps each dimension's range onto [bottom, 1], and what lies beyond onto the nearest end."""

    low: NDArray[np.float64]
    width: NDArray[np.float64]
    bottom: float
    dimensions: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for d in range(self.dimensions):
            fraction = min(max((observation[d] - self.low[d]) / self.width[d], 0.0), 1.0)
            out[d] = self.bottom + (1 - self.bottom) * fraction


def stretch(region: Bounds, bottom: float = 0.0) -> Stretch:
    return Stretch(region.low, region.width, bottom, jit.Static(len(region.low)))


def in_unit_box(region: Bounds, code: Code) -> Then:
    """Give a code the observation as a fraction of each dimension's range."""
    return then(stretch(region), len(region.low), code)


@jit.trusted
class Affine(NamedTuple):
    """matrix @ observation + shift"""

    matrix: NDArray[np.float64]
    shift: NDArray[np.float64]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for row in range(len(self.shift)):
            total = self.shift[row]
            for d in range(self.matrix.shape[1]):
                total += self.matrix[row, d] * observation[d]
            out[row] = total


@jit.trusted
class OneHot(NamedTuple):
    """Spells indices out as a vector of zeros and ones."""

    first: NDArray[np.int64]  # where index 0 of each group would go

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for feature in range(len(out)):
            out[feature] = 0
        for group in range(len(self.first)):
            out[np.uint64(self.first[group] + observation[group])] = 1


def one_hot(space: Discrete[Any] | MultiDiscrete) -> tuple[OneHot, int]:
    """The code that spells out a space's indices, and the length of its vector."""
    low, high = limits(space)
    sizes = high - low + 1
    return OneHot((sizes.cumsum() - sizes - low).astype(np.int64)), int(sizes.sum())


def as_vector(code: Code, space: Space[Any]) -> tuple[Code, Box | MultiBinary]:
    """A code and the space that it fills, with any indices spelled out."""
    if isinstance(space, Discrete | MultiDiscrete):
        spelling, size = one_hot(space)
        return then(code, len(spelling.first), spelling, np.int64), MultiBinary(size)
    assert isinstance(space, Box | MultiBinary)
    return code, space
