"""Where on a plane each of an encoder's features is active."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from tdgym import checks
from tdgym.plots import style
from tdgym.plots.grids import Grid
from tdgym.wrappers import Encoder, layers

POINTS, MOST_FIELDS = 320, 4096


class Field(NamedTuple):
    """A feature over the grid. Its field is where it is above `edge`."""

    levels: NDArray[Any]
    edge: float
    is_active: bool
    group: int  # features of one group never overlap

    def outline(self, x: NDArray[Any], y: NDArray[Any]) -> Any:
        """Traced only in the box round it, since most fields are a small part of the plane."""
        inside = self.levels > self.edge
        if not inside.any():
            return []
        across, up = (_around(inside.any(axis)) for axis in (0, 1))
        return contour_generator(x[across], y[up], self.levels[up, across]).lines(self.edge)


def _around(used: NDArray[np.bool_]) -> slice:
    places = np.flatnonzero(used)
    return slice(max(places[0] - 1, 0), places[-1] + 2)


def receptive_fields(
    encoder: Encoder,
    point: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The outline of where each feature is active, with those of one observation filled in.

    A graded feature counts as active where it is over half of its greatest value.

    Args:
        encoder: Of observations of two numbers, with up to 4,096 features.
        point: The observation to mark.
        names: Of the two numbers, for the axes.
        ax: Where to draw.
    """
    if (outermost := layers.encoder(encoder)) is None:
        raise ValueError(f"receptive_fields needs an encoder, not {encoder!r:.80}")
    (grid := Grid(encoder, POINTS, names)).check_plane("receptive_fields")
    at = None if point is None else checks.numbers("point", point, (2,))
    figure, axes = style.panel(ax, type(outermost).__name__)
    fields = list(islice(_fields(encoder.observation_space, grid, at), MOST_FIELDS + 1))
    checks.whole("the number of fields to draw", len(fields), 0, MOST_FIELDS)

    x, y = grid.sides
    outlines: list[Any] = [field.outline(x, y) for field in fields]
    axes.add_collection(LineCollection([*chain(*outlines)], colors="0.7", linewidths=0.6))
    active = [(one, lines) for one, lines in zip(fields, outlines, strict=True) if one.is_active]
    for one, lines in active:
        colour = style.DISTINCT[one.group % len(style.DISTINCT)]
        opacity = min(0.25, 1.2 / len(active))
        axes.contourf(x, y, one.levels, [one.edge, np.inf], colors=[colour], alpha=opacity)
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=1.4))
    if at is not None:
        axes.plot(*at, "o", color=style.BLACK, markeredgecolor="white", markersize=8)
        axes.set_title(f"{axes.get_title()}: {len(active):,} active at the point")
    axes.grid(False)
    grid.label(axes)
    return figure


def _fields(space: gym.Space[Any], grid: Grid, point: NDArray[Any] | None) -> Iterator[Field]:
    size = checks.whole("the number of features", int(np.prod(space.shape or 1)), high=MOST_FIELDS)
    columns = np.moveaxis(grid.features().reshape(POINTS, POINTS, size), -1, 0)
    marked = np.full(size, np.nan) if point is None else np.ravel(grid.features(point))
    for group, (column, here) in enumerate(zip(columns, marked, strict=True)):
        if isinstance(space, gym.spaces.Discrete | gym.spaces.MultiDiscrete):
            numbers = np.ascontiguousarray(column)  # it is read again for each field
            for number in np.unique(numbers):
                yield Field((numbers == number).view(np.int8), 0.5, number == here, group)
        else:
            edge = column.max() / 2
            yield Field(column, edge, here > edge, 0)
