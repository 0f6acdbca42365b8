"""Tile coding: Sutton and Barto (2nd edition), section 9.5.4."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.splitmix import GOLDEN, scramble
from tdgym.wrappers import axes, bounds, codes
from tdgym.wrappers.encoder import MAX_FEATURES, Code, Encoder, check_size, input_space
from tdgym.wrappers.tilings import lay, row_major

MAX_TILINGS = 4096


@jit.trusted
class Hashed(NamedTuple):
    """Scatters each tiling's tiles over slots of its own, so that no two tilings collide."""

    tiles: Code
    tilings: int
    slots: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.tiles.encode(observation, out)
        for tiling in range(self.tilings):
            bits = scramble(np.uint64(out[tiling]) + np.uint64(tiling + 1) * GOLDEN)
            # The top 32 bits, as a fraction of the slots: a remainder would cost a division.
            out[tiling] = (bits >> np.uint64(32)) * np.uint64(self.slots) >> np.uint64(32)


class TileCoding(Encoder):
    """Lays offset grids over the observation, and emits the active tile of each.

    The result is a `MultiDiscrete` with one entry for each tiling. A tile is 1/`tiles` of the
    range wide, so an offset tiling has `tiles + 1` along each dimension. An observation beyond a
    bound counts as one at the bound.

    Args:
        env: Any environment that `input_space` accepts.
        tilings: The number of grids, over each of the `subsets`.
        tiles: The tiles across the range: one number, or one for each dimension.
        low: The lower bounds: one number, or one for each dimension. None keeps the space's.
        high: The upper bounds, likewise.
        offsets: How far each tiling is shifted. "asymmetric" moves each by (1, 3, 5, ...) /
            `tilings` of a tile from the one before, "uniform" by (1, 1, 1, ...) / `tilings`.
            Or "random", or fractions of a tile in an array of shape (tilings, dimensions).
        subsets: Lists of dimensions to tile on their own: `[[0], [1]]` gives stripes.
        edges: Uneven tiles. For each dimension None, "log", or the edges from first to last.
            "log" spaces them evenly in the logarithm of the observation or, where the range
            reaches down to 0, of 1 + 9 × the fraction of the range.
        directions: Tile along these rows, such as `[[1, 1], [1, -1]]`, in the region scaled to a
            cube. Each then takes the place of a dimension, with a range from 0 to 1.
        periodic: Whether the range wraps around, as an angle does: one flag, or one for each.
        hash_size: Hash the tiles into at most this many features, shared equally among tilings.
        dense: Emit the whole vector of zeros and ones, as a `MultiBinary`.
        seed: Fixes random offsets.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        tilings: int = 8,
        tiles: int | Sequence[int] = 8,
        low: Any = None,
        high: Any = None,
        *,
        offsets: Any = "asymmetric",
        subsets: Sequence[Sequence[int]] | None = None,
        edges: Any = None,
        directions: Any = None,
        periodic: bool | Sequence[bool] = False,
        hash_size: int | None = None,
        dense: bool = False,
        seed: int | None = 0,
    ) -> None:
        region = bounds.resolve(input_space(env), low, high)
        along = axes.Axes(region) if directions is None else axes.slanted(region, directions)
        dimensions = len(along.region.low)
        across = bounds.counts("tiles", tiles, dimensions)
        if edges is not None:
            along, across, edges = axes.marked(along, across, edges)
        wraps = [
            checks.flag("periodic", f)
            for f in bounds.per_dimension("periodic", periodic, dimensions)
        ]
        if any(
            wrap and (directions is not None or (edges and edges[d]))
            for d, wrap in enumerate(wraps)
        ):
            raise ValueError("a periodic dimension cannot also have edges= or directions=")

        groups = _subsets(subsets, dimensions)
        tilings = checks.whole("tilings", tilings, high=MAX_TILINGS // len(groups))
        shifts = _offsets(offsets, tilings, dimensions, seed)
        if hash_size is not None:
            hash_size = checks.whole("hash_size", hash_size, tilings * len(groups), MAX_FEATURES)
        sides = [n + (not wrap) for n, wrap in zip(across, wraps, strict=True)]
        slots, strides = _numbering(sides, groups, tilings, hash_size)

        every_shift = np.tile(shifts, (len(groups), 1))
        code = along.before(lay(along.region, across, every_shift, strides, wraps))
        if hash_size is not None:
            code = Hashed(code, jit.Static(len(slots)), slots[0])
        features: gym.Space[Any] = gym.spaces.MultiDiscrete(slots)
        if checks.flag("dense", dense):
            code, features = codes.as_vector(code, features)
        super().__init__(
            env,
            code,
            features,
            tilings=tilings,
            tiles=across,
            **region.settings,
            offsets=shifts.tolist(),
            subsets=None if subsets is None else groups,
            edges=edges,
            directions=None if directions is None else np.asarray(directions).tolist(),
            periodic=wraps,
            hash_size=hash_size,
            dense=bool(dense),
        )
        self.most_active = len(slots)


def _numbering(
    sides: list[int], subsets: list[list[int]], tilings: int, hash_size: int | None
) -> tuple[list[int], NDArray[np.uint64]]:
    """How many numbers each tiling has for its tiles, and its stride along each dimension."""
    if hash_size is None:
        slots = [math.prod(sides[d] for d in subset) for subset in subsets]
        check_size(
            tilings * sum(slots), "use hashing (hash_size=2**20, say), subsets= or fewer tiles"
        )
    else:
        slots = [hash_size // (tilings * len(subsets))] * len(subsets)
    strides = np.zeros((len(subsets), len(sides)), np.uint64)
    for row, subset in zip(strides, subsets, strict=True):
        if hash_size is None:
            row[subset] = row_major([sides[d] for d in subset])
        else:  # Tile numbers would overflow; with scrambled strides they wrap around harmlessly.
            row[subset] = scramble((np.array(subset, np.uint64) + np.uint64(1)) * GOLDEN)
    return np.repeat(slots, tilings).tolist(), strides.repeat(tilings, axis=0)


def _subsets(subsets: Any, dimensions: int) -> list[list[int]]:
    if subsets is None:
        return [list(range(dimensions))]
    try:
        groups = [
            [checks.whole("a subset's dimension", d, 0, dimensions - 1) for d in s] for s in subsets
        ]
    except TypeError:
        groups = []
    if not groups or any(not group or len(set(group)) < len(group) for group in groups):
        raise ValueError(f"subsets must be lists of distinct dimensions, not {subsets!r:.80}")
    return groups


def _offsets(offsets: Any, tilings: int, dimensions: int, seed: int | None) -> NDArray[np.float64]:
    if not isinstance(offsets, str):
        given = checks.numbers("offsets", offsets, (tilings, dimensions))
        if not np.all((given >= 0) & (given < 1)):
            raise ValueError(
                "offsets must be fractions of a tile, from 0 up to but not including 1"
            )
        return given
    kind = checks.one_of("offsets", offsets, ["asymmetric", "uniform", "random"])
    if kind == "random":
        return np.random.default_rng(checks.seed(seed)).random((tilings, dimensions))
    # A number that shares a factor with `tilings` would give some tilings the same offset.
    odd = (n for n in itertools.count(1, 2) if math.gcd(n, tilings) == 1)
    displacement = [next(odd) if kind == "asymmetric" else 1 for _ in range(dimensions)]
    return np.outer(np.arange(tilings), displacement).astype(np.float64) % tilings / tilings
