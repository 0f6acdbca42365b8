"""Kanerva coding: features that follow the number of prototypes, not of dimensions."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.settings import Fixed
from tdgym.wrappers import bounds, codes, fields
from tdgym.wrappers.coarse_coding import COVERAGE
from tdgym.wrappers.encoder import MAX_DENSE, MAX_FEATURES, Encoder, input_space

WORD = 64


@jit.trusted
class Hamming(NamedTuple):
    """Writes an observation in bits, and counts how many differ from each prototype's."""

    levels: int  # bits for each dimension, of which the first so many are set
    bits: NDArray[np.uint64]
    prototypes: NDArray[np.uint64]  # by word, then prototype
    distances: NDArray[np.uint64]
    radius: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for word in range(len(self.bits)):
            self.bits[word] = 0
        for d in range(len(observation)):
            for level in range(self.levels):
                at = np.uint64(d * self.levels + level)
                bit = np.uint64(observation[d] * self.levels > level + 0.5)
                self.bits[at // np.uint64(WORD)] |= bit << at % np.uint64(WORD)
        for i in range(len(out)):
            self.distances[i] = 0
        for word in range(len(self.bits)):
            bits = self.bits[word]
            for i in range(len(out)):
                self.distances[i] += jit.count_ones(bits ^ self.prototypes[word, i])
        for i in range(len(out)):
            out[i] = self.distances[i] <= self.radius


class Kanerva(Encoder):
    """Emits whether the observation is within a Hamming distance of each prototype.

    The result is a `MultiBinary`. An observation that is not binary is first written in `bits`
    bits for each dimension, as on a thermometer.

    Args:
        env: Any environment that `input_space` accepts.
        prototypes: How many to draw at random, or an array of observations to use.
        radius: The most bits that may differ. By default, about a tenth of the prototypes are
            within it of another.
        bits: For each dimension. By default 1 for a binary observation, and otherwise 32.
        low: The lower bounds: one number, or one for each dimension. None keeps the space's.
        high: The upper bounds, likewise.
        seed: Fixes random prototypes.

    Attributes:
        prototypes: The prototypes as flat observations, in the order of the features.
        radius: The most bits that may differ.
    """

    prototypes = Fixed[NDArray[np.float64]]()
    radius = Fixed[int]()

    def __init__(
        self,
        env: gym.Env[Any, Any],
        prototypes: Any = 256,
        radius: int | None = None,
        *,
        bits: int | None = None,
        low: Any = None,
        high: Any = None,
        seed: int | None = 0,
    ) -> None:
        space = input_space(env)
        region, rng = bounds.resolve(space, low, high), np.random.default_rng(checks.seed(seed))
        n, binary = len(region.low), region.integers and bool(np.all(region.width == 1))
        levels = checks.whole("bits", (1 if binary else 32) if bits is None else bits, high=4096)
        most = min(MAX_DENSE, MAX_FEATURES // (n * levels))
        if np.ndim(prototypes) == 0:
            unit = rng.random((checks.whole("prototypes", prototypes, high=most), n))
            prototypes = region.low + region.width * (unit.round() if binary else unit)
        self.prototypes = fields.points("prototypes", prototypes, n)
        count = checks.whole("the number of prototypes", len(self.prototypes), high=most)

        unit = (self.prototypes - region.low) / region.width
        written = (unit[..., None] * levels > np.arange(levels) + 0.5).reshape(count, -1)
        padded = np.pad(written, [(0, 0), (0, -written.shape[1] % WORD)])
        words = np.packbits(padded, axis=1, bitorder="little").view("<u8")
        if radius is None:
            one = rng.integers(count, size=1000)
            other = (one + rng.integers(1, max(count, 2), size=1000)) % count
            radius = int(np.quantile(np.bitwise_count(words[one] ^ words[other]).sum(1), COVERAGE))
        self.radius = checks.whole("radius", radius, low=0)

        scratch = np.zeros(words.shape[1], np.uint64), np.zeros(count, np.uint64)
        code = Hamming(jit.Static(levels), scratch[0], words.T.copy(), scratch[1], self.radius)
        super().__init__(
            env,
            codes.in_unit_box(region, code),
            gym.spaces.MultiBinary(count),
            prototypes=self.prototypes.tolist(),
            radius=self.radius,
            bits=levels,
            **region.settings,
        )
