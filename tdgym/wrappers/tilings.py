"""Offset grids over a box: the geometry of tile coding and of state aggregation."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.wrappers.bounds import Bounds

UNWRAPPED = 2**62


@jit.trusted
class Tilings(NamedTuple):
    """Finds the tile that holds an observation in each tiling. Lengths are in tile widths."""

    start: NDArray[np.float64]
    tiles_per_unit: NDArray[np.float64]
    end: NDArray[np.float64]
    period: NDArray[np.int64]  # the tile after a periodic dimension's last, or else UNWRAPPED
    offsets: NDArray[np.float64]  # by dimension and tiling, in [0, 1)
    strides: NDArray[np.uint64]  # likewise: what one tile along adds to the tile's number
    dimensions: int
    tilings: int
    any_periodic: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for tiling in range(self.tilings):
            out[tiling] = 0
        for d in range(self.dimensions):
            place = (observation[d] - self.start[d]) * self.tiles_per_unit[d]
            if self.any_periodic and self.period[d] != UNWRAPPED:
                place = place % self.period[d] if abs(place) < np.inf else 0.0
            place = min(max(place, 0.0), self.end[d])
            for tiling in range(self.tilings):
                tile = np.int64(place + self.offsets[d, tiling])
                if self.any_periodic and tile >= self.period[d]:
                    tile -= self.period[d]
                out[tiling] += np.int64(np.uint64(tile) * self.strides[d, tiling])


def lay(
    bounds: Bounds, tiles: list[int], offsets: Any, strides: Any, periodic: Any = False
) -> Tilings:
    """Cover `bounds` with one tiling for each row of `offsets` and of `strides`."""
    start, width = bounds.extent()
    across = np.array(tiles, np.float64)
    return Tilings(
        start=start,
        tiles_per_unit=across / width,
        end=across * (1 - 2.0**-40),  # the upper bound belongs to the tile below it
        period=np.where(periodic, tiles, UNWRAPPED).astype(np.int64),
        offsets=np.array(offsets, np.float64).T.copy(),
        strides=np.array(strides, np.uint64).T.copy(),
        dimensions=jit.Static(len(tiles)),
        tilings=jit.Static(len(offsets)),
        any_periodic=jit.Static(np.any(periodic)),
    )


def row_major(sides: list[int]) -> list[int]:
    """The strides that number a grid's cells with the last dimension changing fastest."""
    return np.cumprod([1, *sides[:0:-1]])[::-1].tolist()  # type: ignore[no-any-return]
