"""What the pictures share. The colours stay apart under colour blindness."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

# Okabe and Ito's palette.
BLUE, RED, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, BLACK = "#cc79a7", "#56b4e9", "#000000"
DISTINCT = BLUE, RED, GREEN, ORANGE, PURPLE, SKY, BLACK
MARKERS = "os^Dv<>Ph*"


def figure(width: float = 8, height: float = 5) -> Figure:
    """An empty figure, which needs no display. The size is in inches."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def ordered(count: int) -> list[dict[str, Any]]:
    """The colour and marker of each of some lines that come in an order, from dark to light."""
    colours = colormaps["viridis"](np.linspace(0, 0.88, count))
    return [
        {"color": tuple(colour), "marker": marker, "markersize": 3.5}
        for colour, marker in zip(colours, cycle(MARKERS))
    ]


def band(axes: Any, x: Any, mean: Any, low: Any, high: Any, **look: Any) -> None:
    """A line, over its interval."""
    (line,) = axes.plot(x, mean, **{"linewidth": 1.4, **look})
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
