"""Turns what users call an observation into the checked, flat array that compiled code reads."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.spaces import limits


class Observations:
    """The observations of a `Box`, `Discrete`, `MultiDiscrete` or `MultiBinary` space.

    Shape and type are checked here. The kernels test the values, which is cheaper there, and
    `reject` explains what they refused.

    Attributes:
        size: How many numbers an observation holds.
        dtype: The type in which kernels receive them.
    """

    def __init__(self, space: Space[Any]) -> None:
        assert space.shape is not None
        self.space = space
        self.shape = space.shape
        self.size = math.prod(space.shape)
        self.dtype: np.dtype[Any] = np.dtype(np.int64)
        if isinstance(space, Box):
            self.dtype = np.dtype(np.float32 if space.dtype == np.float32 else np.float64)
        elif isinstance(space, MultiBinary):
            self.dtype = np.dtype(np.int8)
        self._flat = len(self.shape) == 1
        self._states = range(0)
        if isinstance(space, Discrete):
            self._states = range(int(space.start), int(space.start) + int(space.n))

    def blank(self) -> NDArray[Any]:
        """Room for one observation."""
        return np.zeros(self.size, self.dtype)

    def one(self, observation: Any) -> NDArray[Any]:
        """One observation, flat. The result may be shared, so do not write to it."""
        if type(observation) is np.ndarray:
            if (
                observation.dtype is self.dtype
                and observation.shape == self.shape
                and observation.flags.carray
            ):
                return observation if self._flat else observation.reshape(-1)
        elif type(observation) in (int, np.int64) and int(observation) in self._states:
            return _boxed(int(observation))
        rows, batch_shape = self.batch(observation)
        if batch_shape:
            raise self._misshapen((*batch_shape, *self.shape))
        return rows.reshape(-1)

    def batch(self, observations: Any) -> tuple[NDArray[Any], tuple[int, ...]]:
        """Any number of observations as rows, and the shape in which they were stacked."""
        try:
            given = np.asarray(observations)
        except ValueError:
            given = np.asarray(None)
        if given.dtype.kind not in "biuf":
            hint = " (reset returns observation, info)" if isinstance(observations, tuple) else ""
            hint = (
                ": step the environment with its encoder on"
                if isinstance(observations, dict)
                else hint
            )
            raise ValueError(
                f"an observation must be numbers from {self.space}, not {observations!r:.80}{hint}"
            )
        split = given.ndim - len(self.shape)
        if split < 0 or given.shape[split:] != self.shape:
            raise self._misshapen(given.shape)
        rows = given.reshape(-1, self.size)
        if rows.dtype != self.dtype or not rows.flags.carray:
            with np.errstate(invalid="ignore", over="ignore"):
                converted = np.array(rows, self.dtype, order="C")
            if self.dtype.kind == "i" and (changed := (converted != rows).any(axis=1)).any():
                raise self.reject(rows[changed.argmax()])
            rows = converted
        return rows, given.shape[:split]

    def shaped(self, flat: NDArray[Any]) -> Any:
        """The observation that a flat one stands for, as its environment would give it."""
        if isinstance(self.space, Discrete):
            return flat.item()
        return flat.astype(self.space.dtype).reshape(self.shape)

    def reject(self, row: NDArray[Any]) -> ValueError:
        """The error for a flat observation whose values cannot be used."""
        if not np.isfinite(row).all():
            dimension = np.isfinite(row).argmin()
            value = "NaN" if np.isnan(row[dimension]) else "infinite"
            return ValueError(
                f"dimension {dimension} of the observation is {value}: "
                "check the environment or wrapper that made it"
            )
        return ValueError(
            f"the observation {row.reshape(self.shape)} is outside {self.space}: "
            "check that it comes from the same environment, with the same wrappers"
        )

    def _misshapen(self, shape: tuple[int, ...]) -> ValueError:
        return ValueError(
            f"the observation has shape {shape}, but {self.space} needs shape {self.shape}: "
            "check that it comes from the same environment, with the same wrappers"
        )


@functools.lru_cache(maxsize=4096)
def _boxed(state: int) -> NDArray[np.int64]:
    return np.array([state], np.int64)


@jit.trusted
class Range(NamedTuple):
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    dimensions: int

    def holds(self, flat: NDArray[Any]) -> bool:
        """It holds no NaN."""
        inside = True
        for d in range(self.dimensions):
            inside &= self.low[d] <= flat[d] <= self.high[d]
        return inside


def accepted(space: Space[Any]) -> Range:
    """The values that kernels can take as a space's. Environments do overstep their boxes."""
    low, high = limits(space)
    if isinstance(space, Box):
        low[:], high[:] = -np.inf, np.inf
    return Range(low, high, jit.Static(len(low)))
