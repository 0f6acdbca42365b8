"""SplitMix64, for hashing tiles and for the agents' random choices.

Handing a NumPy Generator to compiled code takes longer than a whole step of the Python loop.
This generator's state is one number in an array, which costs nothing to hand over.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@jit.inline
def scramble(bits: Any) -> Any:
    """Mix unsigned 64-bit numbers so that each input bit affects every output bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit.inline
def as_fraction(state: Any) -> float:
    """The number in [0, 1) that a state gives."""
    return float(np.int64(scramble(state) >> np.uint64(11))) * 2.0**-53


@jit.trusted
class Random(NamedTuple):
    """A stream of random numbers."""

    state: NDArray[np.uint64]

    def random(self) -> float:
        """A number in [0, 1)."""
        self.state[0] += GOLDEN
        return as_fraction(self.state[0])

    def integers(self, n: int) -> int:
        """A whole number from 0 to n - 1."""
        return int(self.random() * n)

    def normal(self) -> float:
        """A standard normal number, by Box and Muller's method."""
        return math.sqrt(-2 * math.log(1 - self.random())) * math.cos(math.tau * self.random())


def stream(seed: int, purpose: int) -> Random:
    """One of the independent streams of a seed."""
    state = np.random.SeedSequence(seed, spawn_key=[purpose]).generate_state(1, np.uint64)
    return Random(np.array(state, np.uint64))
