"""The region of an observation space that an encoder covers."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tdgym import checks
from tdgym.envs.spaces import limits

# A space that declares a bound this large means "unbounded": every real observation would fall
# in one tile.
ABSURD = 1e9


class Bounds(NamedTuple):
    """The lowest and highest value in each flat dimension, both included."""

    low: NDArray[np.float64]
    high: NDArray[np.float64]
    integers: bool

    @property
    def width(self) -> NDArray[np.float64]:
        """The range of each dimension, or 1 where it is constant."""
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor arguments that give these bounds."""
        return {"low": self.low.tolist(), "high": self.high.tolist()}

    def extent(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Where the region to be cut into cells starts, and how wide it is."""
        if self.integers:
            # State i fills [i, i + 1). The nudge keeps rounding from moving it across an edge.
            return self.low - 2.0**-20, self.high - self.low + 1
        return self.low, self.width


def resolve(space: Space[Any], low: Any, high: Any) -> Bounds:
    """The bounds that a user gave, with the space's own wherever they gave None."""
    own_low, own_high = limits(space)
    unbounded: set[int] = set()

    def side(name: str, given: Any, own: NDArray[np.float64]) -> NDArray[np.float64]:
        chosen = own.copy()
        for dimension, value in enumerate(per_dimension(name, given, len(own))):
            if value is not None:
                chosen[dimension] = checks.finite(f"{name} in dimension {dimension}", value)
            elif abs(own[dimension]) >= ABSURD:
                unbounded.add(dimension)
        return chosen

    lows, highs = side("low", low, own_low), side("high", high, own_high)
    if unbounded:
        named = ", ".join(
            f"dimension {d} ({own_low[d]:g} to {own_high[d]:g})" for d in sorted(unbounded)[:8]
        )
        raise ValueError(
            f"the observation space has no usable bounds in {named}: pass low= and high= with "
            "the range that matters (None keeps a dimension's own bound)"
        )
    for d, (least, most) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
        constant = least == most and own_low[d] == own_high[d]
        if not (constant or 1e-300 < most - least < 1e300):
            raise ValueError(
                f"low must be below high, a finite width apart, but dimension {d} has "
                f"{least:g} and {most:g}"
            )
    return Bounds(lows, highs, integers=np.dtype(space.dtype).kind != "f")


def per_dimension(name: str, given: Any, dimensions: int) -> list[Any]:
    """One value for each dimension, from either that or a single value."""
    values = np.array(given, dtype=object)
    if values.ndim == 0:
        return [values.item()] * dimensions
    if values.size != dimensions:
        raise ValueError(
            f"{name} must be one value, or one for each of the {dimensions} dimensions, "
            f"not {values.size}"
        )
    return list(values.ravel())


def counts(name: str, given: Any, dimensions: int) -> list[int]:
    """A positive count for each dimension."""
    return [checks.whole(name, value) for value in per_dimension(name, given, dimensions)]
