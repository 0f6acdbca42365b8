"""Figure 9.11, and tilings of other shapes."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.experiments.findings import ARITHMETIC, Finding
from tdgym.wrappers import TileCoding


def square(**settings: Any) -> TileCoding:
    """Tilings over the unit square, which puddle world has for its observations."""
    return TileCoding(gym.make("tdgym/PuddleWorld-v0"), **settings)


def offsets(seed: int = 0) -> Finding:
    title = "Figure 9.11: how far training at one point reaches, through 8 tilings"
    finding = Finding(title, columns=4, rows=2, size=(11, 5.6), sharex=True, sharey=True)
    steps = (np.arange(-36, 36) + 0.5) / 32  # in tile widths, of which the square is 4 across
    x, y = np.meshgrid(steps, steps)
    trained = 0.5 + np.array([[1, 1], [3, 9], [13, 5], [7, 11]]) / 64
    anywhere = np.random.default_rng(seed).uniform(0.25, 0.5, (10_000, 2))

    for row, kind in enumerate(["uniform", "asymmetric"]):
        encode = square(tilings=8, tiles=4, offsets=kind).encode
        for axes, point in zip(finding.panels[4 * row :], trained, strict=False):
            shared = (encode(point + np.stack([x, y], axis=-1) / 4) == encode(point)).mean(axis=-1)
            colours = finding.map(axes, kind, x, y, shared, cmap="Blues", vmin=0, vmax=1)
            axes.plot(0, 0, "+", color="white")
            axes.set(aspect=1, xlabel="tile widths" * row)
        finding.panels[4 * row].set_ylabel(f"{kind} offsets")
        # Half a tile away in each direction, (1/2)² of the tiles are shared on average. Uniform
        # offsets make that depend on where the point is, which shows as diagonal streaks.
        shared = (encode(anywhere + 1 / 8) == encode(anywhere)).mean(axis=-1)
        finding.key(f"{kind}: the share half a tile along the diagonal", shared, 0.25, ARITHMETIC)
        finding.key(f"{kind}: its standard deviation over the points", shared.std(), None)
    finding.figure.colorbar(colours, ax=finding.panels, label="share of the tiles in common")
    return finding


def shapes() -> Finding:
    finding = Finding("Tilings need not be even grids", columns=3, size=(10, 3.9), sharey=True)
    uneven = [[0, 0.1, 0.45, 0.55, 0.8, 1], [0, 0.3, 0.4, 0.85, 1]]
    kinds: dict[str, tuple[dict[str, Any], int]] = {
        "irregular": ({"edges": uneven}, 5 * 4),
        "logarithmic stripes": ({"tiles": 8, "edges": "log", "subsets": [[0]]}, 8),
        "diagonal stripes": ({"tiles": 8, "directions": [[1, 1]]}, 8),
    }
    x, y = np.meshgrid((np.arange(160) + 0.4) / 160, (np.arange(160) + 0.4) / 160)
    for axes, (name, (settings, count)) in zip(finding.panels, kinds.items(), strict=True):
        tiles = square(tilings=1, **settings).encode(np.stack([x, y], axis=-1))[..., 0]
        finding.map(axes, name, x, y, tiles, cmap="cividis", alpha=0.6)
        for tile in np.unique(tiles):
            axes.contour(x, y, tiles == tile, levels=[0.5], colors="black", linewidths=0.8)
        axes.set(title=name, aspect=1)
        finding.key(f"tiles, {name}", len(np.unique(tiles)), count, ARITHMETIC)
    return finding
