"""Products of powers, one power for each dimension: what polynomials and Fourier terms both are."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.wrappers.encoder import MAX_DENSE, check_size


@jit.trusted
class Products(NamedTuple):
    """Each term after the first is an earlier one times one more factor."""

    earlier: NDArray[np.uint32]
    factor: NDArray[np.uint32]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        out[0] = 1
        for i in range(1, len(self.earlier)):
            out[i] = out[self.earlier[i]] * observation[self.factor[i]]

    def powers(self) -> NDArray[np.int64]:
        """The power of each dimension in each term."""
        powers = np.zeros((len(self.earlier), self.factor.max() + 1), np.int64)
        for i in range(1, len(powers)):
            powers[i] = powers[self.earlier[i]]
            powers[i, self.factor[i]] += 1
        return powers


def up_to(order: int, interactions: int | None, dimensions: int) -> tuple[Products, NDArray[Any]]:
    """All terms with powers up to `order`, and no more than `interactions` of them nonzero.

    The last dimension changes fastest. Also returns the Euclidean length of each term's powers.
    """
    order = checks.whole("order", order)
    most = dimensions if interactions is None else checks.whole("interactions", interactions)
    if most >= dimensions:
        size = (order + 1) ** dimensions
    else:
        size = sum(math.comb(dimensions, k) * order**k for k in range(most + 1))
    cure = "lower order=, set interactions=2 or 1, or use TileCoding with hashing (hash_size=)"
    check_size(size, cure, MAX_DENSE)

    earlier, factor = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    used, squares, filled = np.zeros(size, np.int64), np.zeros(size), 1
    for d in reversed(range(dimensions)):
        base = np.flatnonzero(used[:filled] < most)
        new = np.arange(filled, filled + order * len(base))
        earlier[new], factor[new] = np.concatenate([base, new[: -len(base)]]), d
        used[new] = np.tile(used[base] + 1, order)
        squares[new] = np.add.outer(np.arange(1.0, order + 1) ** 2, squares[base]).ravel()
        filled += len(new)
    return Products(earlier, factor), np.sqrt(squares)
