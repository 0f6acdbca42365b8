"""The feature vector x of an observation, kept as its nonzero entries.

Feature i of action a has weight number i * n_actions + a, so that one observation's weights for
all the actions lie together in memory.
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.values import rows
from tdgym.agents.values.indices import check_entry
from tdgym.wrappers import ActionRows

MAX_WEIGHTS = 2**27


class Features(Protocol):
    """A feature vector, as a `jit.trusted`. Its entries are numbered k = 0 to `entries() - 1`.

    A rule uses `entries`, `entry` and `square`. The other methods check nothing.
    """

    @property
    def legal(self) -> NDArray[np.bool_]:
        """The observation's action mask."""

    def entry(self, k: int, action: int = 0) -> tuple[int, float]:
        """The number of the feature that entry k is, and its value."""

    def read(self, observation: NDArray[Any]) -> bool:
        """Become the features of a flat observation. If this returns False, do not use them."""

    def write(self, observation: NDArray[Any]) -> None:
        """Undo `read`."""

    def copy(self, other: Any) -> None:
        """Become the same as another vector of this kind."""

    def entries(self) -> int:
        """How many entries are not zero."""

    def slot(self, k: int, action: int) -> np.uint64:
        """The number of the weight that entry k multiplies."""

    def feature(self, k: int) -> np.uint64:
        """The number of the feature that entry k is."""

    def value(self, k: int, action: int) -> float:
        """Entry k, for an action."""

    def step(self, k: int, action: int) -> float:
        """Entry k, times its feature's share of the step size."""

    def square(self) -> float:
        """x · x, with each term times that share. If it differs by action, the greatest."""

    def offset(self, action: int) -> float:
        """The part of an action's value that is known, and so has no weight."""

    def allows(self, action: int) -> bool:
        """Whether an action is legal, by the mask and by the observation itself."""


@jit.trusted
class Indices(NamedTuple):
    """One-hot groups: each number in the observation names the one active feature of its group."""

    active: NDArray[np.uint64]
    start: NDArray[np.int64]  # each group's lowest number
    size: NDArray[np.uint64]
    first: NDArray[np.uint64]  # each group's first feature
    legal: NDArray[np.bool_]
    groups: int
    n_actions: int

    def entry(self, k: int, action: int = 0) -> tuple[int, float]:
        check_entry(k, self.entries(), action, self.n_actions)
        return int(np.int64(self.feature(k))), self.value(k, action)

    def read(self, observation: NDArray[Any]) -> bool:
        inside = True
        for k in range(self.groups):
            member = np.uint64(observation[k] - self.start[k])  # negatives become huge
            inside &= bool(member < self.size[k])
            self.active[k] = (self.first[k] + member) * np.uint64(self.n_actions)
        return inside

    def write(self, observation: NDArray[Any]) -> None:
        for k in range(self.groups):
            observation[k] = np.int64(self.feature(k) - self.first[k]) + self.start[k]

    def copy(self, other: Any) -> None:
        for k in range(self.groups):
            self.active[k] = other.active[k]
        for action in range(len(self.legal)):
            self.legal[action] = other.legal[action]

    def entries(self) -> int:
        return self.groups

    def slot(self, k: int, action: int) -> np.uint64:
        return np.uint64(self.active[k] + np.uint64(action))

    def feature(self, k: int) -> np.uint64:
        return np.uint64(self.active[k] // np.uint64(self.n_actions))

    def value(self, k: int, action: int) -> float:
        return 1.0

    def step(self, k: int, action: int) -> float:
        return 1.0

    def square(self) -> float:
        return float(self.groups)

    def offset(self, action: int) -> float:
        return 0.0

    def allows(self, action: int) -> bool:
        return bool(self.legal[action])


class Nonzeros(jit.Variables):
    count: int
    square: float


@jit.trusted
class Vector(NamedTuple):
    """The observation is the feature vector itself."""

    active: NDArray[np.uint64]
    values: NDArray[np.float64]
    shares: NDArray[np.float64]
    nonzeros: Nonzeros
    legal: NDArray[np.bool_]
    binary: int
    n_actions: int

    def entry(self, k: int, action: int = 0) -> tuple[int, float]:
        check_entry(k, self.entries(), action, self.n_actions)
        return int(np.int64(self.feature(k))), self.value(k, action)

    def read(self, observation: NDArray[Any]) -> bool:
        count, square, valid = np.uint64(0), 0.0, True
        for i in range(len(self.values)):
            # Zeros are written and then overwritten, since a branch would often be mispredicted.
            self.active[count], self.values[count] = i, observation[i]
            count += np.uint64(observation[i] != 0)
        for k in range(np.int64(count)):
            square += self.values[k] * self.step(k, 0)
            valid &= not self.binary or self.values[k] == 1
        self.nonzeros.count, self.nonzeros.square = np.int64(count), square  # type: ignore[assignment]
        return valid and math.isfinite(square)

    def write(self, observation: NDArray[Any]) -> None:
        for i in range(len(self.values)):
            observation[i] = 0
        for k in range(self.entries()):
            observation[self.active[k]] = self.values[k]

    def copy(self, other: Any) -> None:
        for k in range(other.entries()):
            self.active[k], self.values[k] = other.active[k], other.values[k]
        self.nonzeros.count, self.nonzeros.square = other.entries(), other.square()
        for action in range(len(self.legal)):
            self.legal[action] = other.legal[action]

    def entries(self) -> int:
        return self.nonzeros.count

    def slot(self, k: int, action: int) -> np.uint64:
        return np.uint64(self.active[k] * np.uint64(self.n_actions) + np.uint64(action))

    def feature(self, k: int) -> np.uint64:
        return np.uint64(self.active[k])

    def value(self, k: int, action: int) -> float:
        return float(self.values[k])

    def step(self, k: int, action: int) -> float:
        return float(self.values[k] * self.shares[self.active[k]])

    def square(self) -> float:
        return self.nonzeros.square

    def offset(self, action: int) -> float:
        return 0.0

    def allows(self, action: int) -> bool:
        return bool(self.legal[action])


class FeatureSpace(jit.Portable):
    """How an observation space reads as features.

    Args:
        space: The observations.
        n_actions: How many values each has.
        reading: Given for the values of afterstates, which only their features add to.

    Attributes:
        shared: Whether there is a row for each action, and so one weight vector for them all.
        size: The number of features.
        most_active: The most that can be nonzero at once.
        binary: Whether each is 0 or 1.
        shares: Each one's share of the step size, unless the observations are indices.
    """

    def __init__(
        self, space: Space[Any], n_actions: int, reading: rows.Reading | None = None
    ) -> None:
        self.space, self.n_actions, self.reading = space, n_actions, reading
        self._groups: list[int] = []
        self.shared = bool(reading) or isinstance(space, ActionRows)
        if self.shared:
            self.size = self.most_active = rows.weighed_columns(space, reading, n_actions)
            self.binary = False
        elif isinstance(space, Discrete | MultiDiscrete):
            self._groups = np.ravel(space.n if isinstance(space, Discrete) else space.nvec).tolist()
            self.size, self.most_active, self.binary = sum(self._groups), len(self._groups), True
        elif isinstance(space, MultiBinary | Box):
            self.size = self.most_active = math.prod(space.shape)
            self.binary = isinstance(space, MultiBinary) or bool(
                space.low.dtype.kind != "f" and np.all((space.low >= 0) & (space.high <= 1))
            )
        else:
            raise ValueError(
                "an agent needs a Discrete, MultiDiscrete, MultiBinary or Box observation, not "
                f"{space!r:.120}: wrap the environment in an encoder such as TetrisFeatures, or in "
                "gymnasium.wrappers.FlattenObservation"
            )
        if not self.shared and self.size * n_actions > MAX_WEIGHTS:
            raise ValueError(
                f"this would make {self.size * n_actions:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}: use fewer features, or TileCoding with hashing (hash_size=)"
            )
        self.shares = None if self._groups else np.ones(self.size)

    def blank(self, choices: int) -> Features:
        """Room for one feature vector, and for a mask of so many actions."""
        legal = jit.small(np.ones(choices, bool))
        if self.shared:
            assert self.shares is not None
            return rows.blank(self.space, self.reading, self.shares, legal)
        active, n_actions = np.zeros(self.most_active, np.uint64), jit.Static(self.n_actions)
        if not isinstance(self.space, Discrete | MultiDiscrete):
            assert self.shares is not None
            return Vector(
                active, np.zeros(self.size), self.shares, Nonzeros(), legal, self.binary, n_actions
            )
        size = np.array(self._groups, np.uint64)
        start = np.ravel(self.space.start).astype(np.int64)
        first = size.cumsum(dtype=np.uint64) - size
        return Indices(
            jit.small(active), start, size, first, legal, jit.Static(len(size)), n_actions
        )
