"""The axes that tilings are laid along: the observation's own, or slanted or unevenly marked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.wrappers import codes
from tdgym.wrappers.bounds import Bounds
from tdgym.wrappers.encoder import Code

MAX_EDGES = 2**16


class Axes(NamedTuple):
    """A region to tile, and the code that takes an observation into it, if one is needed."""

    region: Bounds
    code: Code | None = None

    def before(self, code: Code) -> Code:
        return code if self.code is None else codes.then(self.code, len(self.region.low), code)


def slanted(region: Bounds, directions: Any) -> Axes:
    """One axis from 0 to 1 along each direction of the region, once that is scaled to a cube."""
    matrix = checks.numbers("directions", directions, (None, len(region.low)))
    span = np.abs(matrix).sum(axis=1)
    if not span.all():
        raise ValueError("directions must not hold a row of zeros")
    matrix /= span[:, None]
    projection = codes.Affine(matrix, -np.minimum(matrix, 0).sum(axis=1))
    unit = Bounds(np.zeros(len(matrix)), np.ones(len(matrix)), integers=False)
    return Axes(unit, codes.in_unit_box(region, projection))


@jit.trusted
class Ruler(NamedTuple):
    """Counts tiles between uneven edges, so that an even tiling of the count fits them."""

    edges: NDArray[np.float64]  # each axis's in turn
    first: NDArray[np.int64]  # where each axis's begin; an axis with none is left as it is

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for d in range(len(out)):
            place, below, above = observation[d], self.first[d], self.first[d + 1] - 1
            if above > below:
                while above - below > 1:
                    middle = (below + above) // 2
                    below, above = (
                        (middle, above) if self.edges[middle] <= place else (below, middle)
                    )
                within = (place - self.edges[below]) / (self.edges[above] - self.edges[below])
                out[d] = below - self.first[d] + within
            else:
                out[d] = place


def marked(axes: Axes, tiles: list[int], edges: Any) -> tuple[Axes, list[int], list[Any]]:
    """Axes with uneven tiles. Also returns the number of tiles and the edges along each."""
    start, width = axes.region.extent()
    given = [edges] * len(tiles) if np.isscalar(edges) else list(edges)
    if len(tiles) == 1 and len(given) > 1:
        given = [given]
    if len(given) != len(tiles):
        raise ValueError(f"edges must have an entry for each of the {len(tiles)} dimensions")
    marks = [_edges(*each) for each in zip(given, tiles, start, width, strict=True)]

    sizes = np.array([len(mark) for mark in marks])
    ruler = Ruler(np.concatenate(marks), np.append(0, sizes.cumsum()))
    tiles = np.where(sizes, sizes - 1, tiles).tolist()
    region = Bounds(np.where(sizes, 0, start), np.where(sizes, tiles, start + width), False)
    return Axes(region, axes.before(ruler)), tiles, [mark.tolist() or None for mark in marks]


def _edges(given: Any, tiles: int, start: float, width: float) -> NDArray[np.float64]:
    if given is None:
        return np.zeros(0)
    if isinstance(given, str):
        checks.one_of("edges", given, ["log"])
        count = checks.whole("tiles", tiles, high=MAX_EDGES) + 1
        if start > 0:
            return np.geomspace(start, start + width, count)
        return start + width * (np.geomspace(1, 10, count) - 1) / 9
    marks = checks.numbers("each dimension's edges", given, (None,))
    if len(marks) < 2 or not np.all(np.diff(marks) > 0):
        raise ValueError(f"edges must be at least two rising numbers, not {given!r:.80}")
    return marks
