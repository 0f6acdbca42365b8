"""What a space of numbers allows."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from numpy.typing import NDArray

from tdgym import checks


def limits(space: Space[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The least and greatest value in each flat dimension of a space."""
    low: Any
    high: Any
    if isinstance(space, Box):
        low, high = space.low, space.high
    elif isinstance(space, MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, Discrete):
        low, high = space.start, int(space.start) + int(space.n) - 1
    else:
        assert isinstance(space, MultiDiscrete)
        low, high = space.start, space.start.astype(np.int64) + space.nvec - 1
    return np.ravel(low).astype(np.float64), np.ravel(high).astype(np.float64)


def point_within(values: list[Any], low: list[float], high: list[float]) -> list[float]:
    """A user's numbers, if they are a point of a box."""
    point = [checks.finite("the state", value) for value in values]
    if len(point) == len(low):
        inside: list[float] = np.clip(point, low, high).tolist()
        # An observation at a limit lies just beyond it, by float32's rounding.
        if all(abs(a - b) <= 1e-7 for a, b in zip(point, inside, strict=True)):
            return inside
    raise ValueError(f"the state must be a point from {low} to {high}, not {values}")
