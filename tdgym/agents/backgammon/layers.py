"""Layers of sigmoids in float32, sixteen units to a set of lanes.

Each layer has weights for one or two phases of the game. Its width is padded to whole lanes, with
units that are always 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.jit import LANES, Lanes

HALF, LIMIT = np.float32(0.5), np.float32(4.5)

type Row = NDArray[np.float32]  # of shape (1, padded width)


@jit.inline
def sigmoid(sums: Lanes) -> Lanes:
    """1 / (1 + exp(-sums)) within 0.0002, by Lambert's continued fraction for tanh."""
    x = jit.minimum(jit.maximum(HALF * sums, -LIMIT), LIMIT)
    s = x * x
    tanh = x * (135135 + s * (17325 + s * (378 + s))) / (135135 + s * (62370 + s * (3150 + 28 * s)))
    return HALF + HALF * tanh


@jit.trusted
class Units(NamedTuple):
    """A layer's outputs y, and each unit's blame: α (target − output) · ∂output/∂y."""

    real: Row  # 1 for a unit, and 0 for padding
    y: Row
    blame: Row
    blocks: int

    def fire(self, block: int, sums: Lanes) -> None:
        y = sigmoid(sums) * jit.load(self.real, 0, block * LANES)
        jit.store(self.y, 0, block * LANES, y)

    def take_blame(self) -> None:
        """Turn the blame of each y into that of its sum."""
        for block in range(self.blocks):
            y, blame = jit.load(self.y, 0, block * LANES), jit.load(self.blame, 0, block * LANES)
            jit.store(self.blame, 0, block * LANES, blame * y * (1 - y))


class Listed(jit.Variables):
    n: int


@jit.trusted
class Inputs(NamedTuple):
    """Some rows of the first layer's weights, and what each is multiplied by."""

    rows: NDArray[np.int64]
    amounts: NDArray[np.float32]
    listed: Listed


@jit.trusted
class First(NamedTuple):
    """The first layer, which adds up a row of weights for each input that is not 0."""

    w: NDArray[np.float32]
    units: Units

    def add(self, inputs: Inputs, start: Row, out: Row, fires: bool) -> None:
        """Add the inputs' rows to some sums. Fire the units, or else write the sums out."""
        blocks = self.units.blocks
        sums = jit.registers(blocks)
        for block in range(blocks):
            jit.store(sums, block, 0, jit.load(start, 0, block * LANES))
        for k in range(inputs.listed.n):
            for block in range(blocks):
                term = inputs.amounts[k] * jit.load(self.w, inputs.rows[k], block * LANES)
                jit.store(sums, block, 0, jit.load(sums, block, 0) + term)
        for block in range(blocks):
            if fires:
                self.units.fire(block, jit.load(sums, block, 0))
            else:
                jit.store(out, 0, block * LANES, jit.load(sums, block, 0))

    def learn(self, inputs: Inputs) -> None:
        self.units.take_blame()
        blame = jit.registers(self.units.blocks)
        for block in range(self.units.blocks):
            jit.store(blame, block, 0, jit.load(self.units.blame, 0, block * LANES))
        for k in range(inputs.listed.n):
            row, amount = inputs.rows[k], inputs.amounts[k]
            for block in range(self.units.blocks):
                change = amount * jit.load(blame, block, 0)
                jit.store(self.w, row, block * LANES, jit.load(self.w, row, block * LANES) + change)


@jit.trusted
class Dense(NamedTuple):
    """A later layer, with a row of weights for each phase and unit, and the layers above it."""

    w: NDArray[np.float32]
    bias: NDArray[np.float32]
    below: Units
    units: Units
    n: int
    above: Any

    def forward(self, phase: int) -> None:
        blocks, sums = self.below.blocks, self.units.blame
        x = jit.registers(blocks)
        for block in range(blocks):
            jit.store(x, block, 0, jit.load(self.below.y, 0, block * LANES))
        for unit in range(self.n):
            row = phase * self.n + unit
            terms = jit.load(x, 0, 0) * jit.load(self.w, row, 0)
            for block in range(1, blocks):
                terms += jit.load(x, block, 0) * jit.load(self.w, row, block * LANES)
            sums[0, unit] = jit.total(terms)
        for block in range(self.units.blocks):
            at = block * LANES
            self.units.fire(block, jit.load(sums, 0, at) + jit.load(self.bias, phase, at))
        self.above.forward(phase)

    def learn(self, phase: int) -> None:
        """Move the weights by the blame that comes from above, and pass it on below."""
        self.above.learn(phase)
        self.units.take_blame()
        blocks = self.below.blocks
        passed = jit.registers(blocks)
        for block in range(blocks):
            jit.store(passed, block, 0, 0)
        for unit in range(self.n):
            row, blame = phase * self.n + unit, self.units.blame[0, unit]
            if blame:
                self.bias[phase, unit] += blame
                for block in range(blocks):
                    w = jit.load(self.w, row, block * LANES)
                    x = jit.load(self.below.y, 0, block * LANES)
                    jit.store(passed, block, 0, jit.load(passed, block, 0) + blame * w)
                    jit.store(self.w, row, block * LANES, w + blame * x)
        for block in range(blocks):
            jit.store(self.below.blame, 0, block * LANES, jit.load(passed, block, 0))


@jit.trusted
class Top(NamedTuple):
    def forward(self, phase: int) -> None:
        pass

    def learn(self, phase: int) -> None:
        pass


def padded(n: int) -> int:
    return -(-n // LANES) * LANES


def new_units(n: int) -> Units:
    real, y, blame = (jit.aligned((1, padded(n)), np.float32) for _ in range(3))
    real[0, :n] = 1
    return Units(real, y, blame, jit.Static(padded(n) // LANES))
