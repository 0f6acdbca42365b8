"""Observations with a row of features for each action, which all share one weight vector."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.values.indices import check_entry
from tdgym.wrappers.afterstate_features import ENDS, LEGAL, REWARD, AfterstateSpace


class Reading(NamedTuple):
    """How an afterstate's reward and ending count, where they have no weights of their own."""

    per_reward: float
    per_ending: float


AFTERSTATE_VALUES = Reading(1.0, 0.0)
NEVER_LOSING = Reading(0.0, -1e300)


class Longest(jit.Variables):
    square: float


@jit.trusted
class Rows(NamedTuple):
    """The `Features` of such an observation. Only the rows of legal actions are kept."""

    table: NDArray[Any]
    allowed: NDArray[np.bool_]  # by the observation
    legal: NDArray[np.bool_]
    shares: NDArray[np.float64]
    longest: Longest
    reading: Reading
    flagged: int  # whether the last columns are those of an `AfterstateSpace`
    weighed: int  # how many of the columns have weights
    columns: int
    n_actions: int

    def entry(self, k: int, action: int = 0) -> tuple[int, float]:
        check_entry(k, self.entries(), action, self.n_actions)
        return int(np.int64(self.feature(k))), self.value(k, action)

    def read(self, observation: NDArray[Any]) -> bool:
        longest, total, playable = 0.0, 0.0, False
        for action in range(len(self.table)):
            start = np.uint64(action * self.columns)
            allowed = not self.flagged or observation[start + np.uint64(self.columns + LEGAL)] != 0
            self.allowed[action] = allowed
            if allowed:
                for k in range(self.columns):
                    self.table[action, k] = observation[start + np.uint64(k)]
                square = 0.0
                for k in range(self.weighed):
                    square += self.value(k, action) * self.step(k, action)
                longest, total, playable = max(longest, square), total + square, True
                total += self.offset(action)
        self.longest.square = longest
        return playable and math.isfinite(total)

    def write(self, observation: NDArray[Any]) -> None:
        for action in range(len(self.table)):
            for k in range(self.columns):
                value = self.table[action, k] if self.allowed[action] else 0
                observation[np.uint64(action * self.columns + k)] = value

    def copy(self, other: Any) -> None:
        for action in range(len(self.table)):
            self.allowed[action], self.legal[action] = other.allowed[action], other.legal[action]
            if other.allowed[action]:
                for k in range(self.columns):
                    self.table[action, k] = other.table[action, k]
        self.longest.square = other.square()

    def entries(self) -> int:
        return self.weighed

    def slot(self, k: int, action: int) -> np.uint64:
        return np.uint64(k)

    def feature(self, k: int) -> np.uint64:
        return np.uint64(k)

    def value(self, k: int, action: int) -> float:
        return float(np.float64(self.table[np.uint64(action), k]))

    def step(self, k: int, action: int) -> float:
        return float(self.value(k, action) * self.shares[k])

    def square(self) -> float:
        return self.longest.square

    def offset(self, action: int) -> float:
        if self.weighed == self.columns:
            return 0.0
        reward = self.value(self.columns + REWARD, action)
        ends = self.value(self.columns + ENDS, action)
        return self.reading.per_reward * reward + self.reading.per_ending * ends

    def allows(self, action: int) -> bool:
        return bool(self.legal[action] and self.allowed[action])


def weighed_columns(space: Space[Any], reading: Reading | None, n_values: int) -> int:
    """How many weights the rows of a space take."""
    if reading and not isinstance(space, AfterstateSpace):
        raise ValueError(
            f"this needs a row for each afterstate, not {space!r:.100}: wrap the environment in "
            "tdgym.wrappers.AfterstateFeatures"
        )
    assert space.shape is not None
    if len(space.shape) != 2 or space.shape[0] != n_values:
        raise ValueError(
            f"{space!r:.100} must have a row for each action that has a value ({n_values:,}), as "
            "in linear control. For other agents, use gymnasium.wrappers.FlattenObservation"
        )
    return space.shape[1] + (REWARD if reading else 0)


def blank(
    space: Space[Any],
    reading: Reading | None,
    shares: NDArray[np.float64],
    legal: NDArray[np.bool_],
) -> Rows:
    assert space.shape is not None
    table = np.zeros(space.shape, np.float32 if space.dtype == np.float32 else np.float64)
    sizes = map(jit.Static, (isinstance(space, AfterstateSpace), len(shares), *space.shape[::-1]))
    allowed = np.zeros(len(table), bool)
    return Rows(table, allowed, legal, shares, Longest(), reading or Reading(0.0, 0.0), *sizes)
