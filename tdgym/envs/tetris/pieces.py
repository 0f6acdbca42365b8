"""The seven pieces, and where each action puts them."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit

PIECES = "IOTSZJL"
N_PIECES = len(PIECES)
_DRAWN = "####", "##/##", ".#./###", ".##/##.", "##./.##", "#../###", "..#/###"

ROOM = 64  # for the actions of the widest board
CLEAR = 31  # the gap under a column that the piece does not reach: more than any board's height


def _rotations(drawn: str) -> list[NDArray[np.bool_]]:
    shape = np.array([list(row) for row in drawn.split("/")]) == "#"
    turns = [np.rot90(shape, -turn) for turn in range(4)]
    period = next((n for n in (1, 2) if np.array_equal(turns[n], shape)), 4)
    return turns[:period]


# ROTATIONS[piece][r] is the shape after r clockwise quarter turns, with row 0 on top.
ROTATIONS = [_rotations(drawn) for drawn in _DRAWN]


def placement(piece: int, action: int, width: int) -> tuple[int, int]:
    """The rotation and leftmost column that an action is played as.

    A repeated rotation is the same shape, and a shape that sticks out is pushed inside the wall.
    """
    rotation, column = divmod(action, width)
    rotation %= len(ROTATIONS[piece])
    return rotation, min(column, width - ROTATIONS[piece][rotation].shape[1])


class Placements(NamedTuple):
    """Tables with a column for each action, and spare ones to fill the lanes.

    Attributes:
        cells: In row piece * width + x, the piece's cells in column x. Bit 0 is its lowest row.
        gap: Likewise, how far its lowest cell in that column is above its lowest row.
        shape: For each piece, its cells again, with four bits for each of its own columns.
        tall: For each piece, the rows that it spans.
        legal: For each piece, whether the action is played as it stands.
        reach: For each piece, one more than its last legal action.
    """

    cells: NDArray[np.int8]
    gap: NDArray[np.int8]
    shape: NDArray[np.int32]
    tall: NDArray[np.int8]
    legal: NDArray[np.int8]
    reach: NDArray[np.int64]


@functools.cache
def placements(width: int) -> Placements:
    cells, gap = np.zeros((2, N_PIECES, width, ROOM), np.int8)
    shapes = np.zeros((N_PIECES, ROOM), np.int32)
    tall, legal = np.zeros((2, N_PIECES, ROOM), np.int8)
    gap[:] = CLEAR
    for piece, action in np.ndindex(N_PIECES, ROOM):
        rotation, left = placement(piece, action % (4 * width), width)
        upwards = ROTATIONS[piece][rotation][::-1]
        rows, columns = upwards.shape
        bits = (1 << np.arange(rows)) @ upwards
        cells[piece, left : left + columns, action] = bits
        gap[piece, left : left + columns, action] = upwards.argmax(axis=0)
        shapes[piece, action] = bits @ (16 ** np.arange(columns))
        tall[piece, action], legal[piece, action] = rows, action == rotation * width + left
    reach = np.array([np.flatnonzero(row)[-1] + 1 for row in legal], np.int64)
    tables: list[Any] = [cells.reshape(-1, ROOM), gap.reshape(-1, ROOM), shapes, tall, legal, reach]
    return Placements(*map(jit.shaped, tables))
