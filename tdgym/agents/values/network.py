"""A network with one hidden layer of sigmoids, and the eligibility traces of its weights."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.learning.learner import Transition
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.features import Features
from tdgym.agents.values.weights import Linear


@jit.inline
def sigmoid(total: float) -> float:
    return 1 / (1 + math.exp(min(-total, 700.0)))


@jit.trusted
class Network(NamedTuple):
    """The weights lie in one `Linear`, so a step touches only the rows of nonzero inputs.

    They are in this order: a row of `n_hidden` for each input, the hidden biases, and then for
    each output its `n_hidden` weights and its bias.
    """

    store: Linear
    hidden: NDArray[np.float64]  # the activations at the last features looked at
    blame: NDArray[np.float64]  # the gradient with respect to each hidden unit's input
    n_inputs: int
    n_hidden: int
    squashed: int  # whether the outputs are sigmoids too

    def input_row(self, i: Any) -> np.uint64:
        return np.uint64(np.uint64(i) * np.uint64(self.n_hidden))

    def output_row(self, action: int) -> np.uint64:
        return np.uint64((self.n_inputs + 1) * self.n_hidden + action * (self.n_hidden + 1))

    def look(self, x: Features) -> None:
        w, z, S, hidden = self.store.w, self.store.z, self.store.account.S, self.hidden
        biases = self.input_row(self.n_inputs)
        for unit in range(self.n_hidden):
            hidden[unit] = self.store.weight(biases + np.uint64(unit))
        for k in range(x.entries()):
            row, value = self.input_row(x.feature(k)), x.value(k, 0)
            for unit in range(self.n_hidden):
                j = row + np.uint64(unit)
                hidden[unit] += (w[j] + S * z[j]) * value
        for unit in range(self.n_hidden):
            hidden[unit] = sigmoid(hidden[unit])

    def output(self, x: Features, action: int) -> float:
        row = self.output_row(action)
        total = self.store.weight(row + np.uint64(self.n_hidden))
        for unit in range(self.n_hidden):
            total += self.store.weight(row + np.uint64(unit)) * self.hidden[unit]
        return sigmoid(total) if self.squashed else total

    def value(self, x: Features, action: int) -> float:
        self.look(x)
        return self.output(x, action)

    def accumulate_gradient(self, x: Features, action: int) -> float:
        """traces += the gradient of an output. Returns that output."""
        store, hidden, row = self.store, self.hidden, self.output_row(action)
        value = self.value(x, action)
        slope = value * (1 - value) if self.squashed else 1.0
        for unit in range(self.n_hidden):
            onward = store.weight(row + np.uint64(unit))
            self.blame[unit] = slope * onward * hidden[unit] * (1 - hidden[unit])
        store.accumulate_row(slope, hidden, row)  # which ends in a 1, for the bias
        store.accumulate_row(1.0, self.blame, self.input_row(self.n_inputs))
        for k in range(x.entries()):
            store.accumulate_row(x.value(k, 0), self.blame, self.input_row(x.feature(k)))
        return value


@jit.trusted
class NetworkTraces(NamedTuple):
    """The memory of semi-gradient TD(λ) and Sarsa(λ) on a network."""

    values: Network
    gamma: float
    lam: float

    def update(self, step: Transition, action: int, v_next: float, alpha: float) -> float:
        delta = step.reward + self.gamma * v_next - self.values.accumulate_gradient(step.x, action)
        self.values.store.add_traces(alpha * delta)
        self.values.store.decay(self.gamma * self.lam)
        return delta

    def forget(self) -> None:
        self.values.store.decay(0.0)

    def full(self) -> bool:
        return False

    def save(self, archive: Archive) -> None:
        self.values.store.save_traces(archive, "traces")

    def loaded(self, archive: Archive) -> Self:
        self.values.store.load_traces(archive, "traces")
        return self


def create(store: Linear, n_inputs: int, n_hidden: int, squashed: bool) -> Network:
    """A network over some weights, with working space of its own."""
    return Network(store, np.ones(n_hidden + 1), np.zeros(n_hidden), n_inputs, n_hidden, squashed)
