"""Linear weights with eligibility traces, at a cost per step that follows the active features.

TD(λ) decays every trace and moves every weight on each step. Here both are put off. With c the
product of the decays and S the sum of α·δ·c so far,

    trace[j] = c * z[j]        weight[j] = w[j] + S * z[j]

so a step changes only c, S and the active entries. `fold` settles the account before c strays
far enough from 1 to cost precision.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.features import Features

FOLD_BELOW, FOLD_ABOVE = 1e-6, 1e5
NEGLIGIBLE = 1e-12


class Values(Protocol):
    """A value function, as a `jit.trusted`."""

    def value(self, x: Features, action: int) -> float:
        """The value of an action. State values are those of action 0."""

    def look(self, x: Features) -> None:
        """Do the work that all the actions' values share."""

    def output(self, x: Features, action: int) -> float:
        """`value`, for the features last looked at."""


class Account(jit.Variables):
    c: float
    S: float
    n_live: int


@jit.trusted
class Linear(NamedTuple):
    """A linear value function, and a trace for each of its weights."""

    w: NDArray[np.float64]
    z: NDArray[np.float64]
    live: NDArray[np.uint32]  # the entries of z that may be nonzero, and a spare place
    listed: NDArray[np.bool_]  # whether each is in `live`; z can be 0 while it is
    account: Account
    fold_below: float

    def weight(self, j: np.uint64) -> float:
        return float(self.w[j] + self.account.S * self.z[j])

    def value(self, x: Features, action: int) -> float:
        """weights · x"""
        total, S = x.offset(action), self.account.S
        for k in range(x.entries()):
            j = x.slot(k, action)
            total += (self.w[j] + S * self.z[j]) * x.value(k, action)
        return total

    def look(self, x: Features) -> None:
        pass

    def output(self, x: Features, action: int) -> float:
        return self.value(x, action)

    def value_of_traces(self) -> float:
        """weights · traces"""
        total = 0.0
        for n in range(self.account.n_live):
            total += self.weight(self.live[n]) * self.z[self.live[n]]
        return self.account.c * total

    def add(self, amount: float, x: Features, action: int) -> None:
        """weights += amount * x"""
        for k in range(x.entries()):
            self.w[x.slot(k, action)] += amount * x.step(k, action)

    def add_traces(self, amount: float) -> None:
        """weights += amount * traces"""
        self.account.S += amount * self.account.c

    def trace(self, x: Features, action: int) -> float:
        """traces · x"""
        total = 0.0
        for k in range(x.entries()):
            total += self.z[x.slot(k, action)] * x.value(k, action)
        return self.account.c * total

    def accumulate(self, amount: float, x: Features, action: int) -> None:
        """traces += amount * x"""
        scaled = amount / self.account.c
        for k in range(x.entries()):
            j = x.slot(k, action)
            self.set_z(j, self.z[j] + scaled * x.step(k, action))

    def accumulate_row(self, amount: float, row: NDArray[np.float64], start: np.uint64) -> None:
        """traces[start : start + len(row)] += amount * row"""
        scaled, S, n_listed = amount / self.account.c, self.account.S, 0
        for i in range(len(row)):  # `set_z`, taken apart so that it vectorises
            j, change = start + np.uint64(i), scaled * row[i]
            self.w[j] -= S * change
            self.z[j] += change
            n_listed += self.listed[j]
        if n_listed < len(row):
            for i in range(len(row)):
                self.enlist(start + np.uint64(i))

    def replace(self, level: float, x: Features, action: int) -> None:
        """traces = level, wherever x is active"""
        scaled = level / self.account.c
        for k in range(x.entries()):
            self.set_z(x.slot(k, action), scaled * x.step(k, action))

    def set_z(self, j: np.uint64, z: float) -> None:
        self.w[j] -= self.account.S * (z - self.z[j])  # so that the weight stays as it is
        self.z[j] = z
        self.enlist(j)

    def enlist(self, j: np.uint64) -> None:
        # Whether j is new is too hard to predict for a branch: write it anyway, and count it if so.
        n_live = self.account.n_live
        self.live[np.uint64(n_live)] = j
        self.account.n_live = n_live + (not self.listed[j])
        self.listed[j] = True

    def decay(self, factor: float) -> None:
        """traces *= factor"""
        self.account.c *= factor
        if not self.fold_below <= self.account.c <= FOLD_ABOVE:
            self.fold()

    def fold(self) -> None:
        """Make w the weights and z the traces, and drop the traces that have faded."""
        c, S, kept = self.account.c, self.account.S, 0
        for n in range(self.account.n_live):
            j = self.live[n]
            self.w[j] += S * self.z[j]
            trace = c * self.z[j]
            keep = abs(trace) >= NEGLIGIBLE
            self.z[j] = trace if keep else 0.0
            self.listed[j] = keep
            self.live[np.uint64(kept)] = j
            kept += keep
        self.account.c, self.account.S, self.account.n_live = 1.0, 0.0, kept

    def weights(self) -> NDArray[np.float64]:
        """A copy of the weights. Folding to read them would change how later steps round."""
        weights, live = self.w.copy(), self.live[: self.account.n_live]
        weights[live] += self.account.S * self.z[live]
        return weights

    def assign(self, weights: NDArray[np.float64]) -> None:
        """Replace the weights, and clear the traces."""
        live = self.live[: self.account.n_live]
        self.w[:], self.z[live], self.listed[live] = weights, 0.0, False
        self.account.c, self.account.S, self.account.n_live = 1.0, 0.0, 0

    def lane(self) -> Linear:
        """The same weights under other traces, which fold at each step so that all lanes see it."""
        return zeros(len(self.w))._replace(w=self.w, fold_below=np.inf)

    def save_traces(self, archive: Archive, group: str) -> None:
        live = self.live[: self.account.n_live]
        archive.put(group, live=live, w=self.w[live], z=self.z[live])
        archive.put(group, c=self.account.c, S=self.account.S)

    def load_traces(self, archive: Archive, group: str) -> None:
        """Restore the traces, after `assign` has been given the weights that go with them."""
        live = archive.array(f"{group}.live", np.uint32, (None,), high=len(self.w) - 1)
        if len(np.unique(live)) < len(live):
            raise ValueError(f"{group}.live repeats an entry")
        self.live[: len(live)], self.listed[live], self.account.n_live = live, True, len(live)
        self.w[live] = archive.array(f"{group}.w", np.float64, live.shape)
        self.z[live] = archive.array(f"{group}.z", np.float64, live.shape)
        self.account.c = archive.number(f"{group}.c", float, low=FOLD_BELOW, high=FOLD_ABOVE)
        self.account.S = archive.number(f"{group}.S", float)


def zeros(size: int) -> Linear:
    """A value function whose weights and traces are all zero."""
    live, listed = np.zeros(size + 1, np.uint32), np.zeros(size, np.bool_)
    return Linear(np.zeros(size), np.zeros(size), live, listed, Account(c=1.0), FOLD_BELOW)
