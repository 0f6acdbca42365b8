"""The features of a board, each for all the lanes of an `Outcome`. See docs/tasks/tetris.md."""

import numpy as np

from tdgym import jit
from tdgym.envs.tetris.rules import CELLS, HOLE_ROWS, OWN, ROW, TALL, Outcome
from tdgym.jit import Lanes, bit_length, count_ones, tallied, tally

# Bertsekas and Ioffe's


def heights(board: Outcome, x: int) -> Lanes:
    return board.height(x)


def differences(board: Outcome, x: int) -> Lanes:
    return abs(board.rise(x))


def greatest_height(board: Outcome) -> Lanes:
    greatest = board.height(0)
    for x in range(1, board.width):
        greatest = jit.maximum(greatest, board.height(x))
    return greatest


@jit.inline
def total_height(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += board.height(x)
    return total


def holes(board: Outcome) -> Lanes:
    return total_height(board) - board.fact(CELLS)


def constant(board: Outcome) -> Lanes:
    return jit.spread(1)


# Dellacherie's, and Thiery and Scherrer's


def landing_height(board: Outcome) -> Lanes:
    return np.float32(0.5) * (2 * board.fact(ROW) + board.fact(TALL) - 1)


def eroded_cells(board: Outcome) -> Lanes:
    return board.lines() * board.fact(OWN)


def row_transitions(board: Outcome) -> Lanes:
    """Two for each gap in a row. No two begin side by side, so columns are counted in pairs."""
    gaps = jit.spread(0)
    for x in range(0, board.width, 2):
        left, middle, right = board.column(x - 1), board.column(x), board.column(x + 1)
        gaps += tally(((left & ~middle) | (middle & ~right)) & board.inside())
    return 2 * tallied(gaps)


def column_transitions(board: Outcome) -> Lanes:
    """The floor is filled and the sky is empty, so each run of holes adds two changes to one."""
    runs = jit.spread(0)
    for x in range(board.width):
        runs += tally(board.column(x) & ~((board.column(x) << 1) | 1))
    return 2 * tallied(runs) + board.width


@jit.inline
def well_cells(board: Outcome, x: int) -> Lanes:
    """Those that are empty between filled neighbours."""
    return board.column(x - 1) & board.column(x + 1) & board.inside() & ~board.column(x)


def wells(board: Outcome) -> Lanes:
    """Each well cell counts itself, and the unbroken run of empty cells under it."""
    total, left = jit.spread(0), jit.spread(1)
    for x in range(board.width):
        jit.store(board.spare, x, 0, well_cells(board, x))
    while jit.which(left != 0):
        left, cells = jit.spread(0), jit.spread(0)
        for x in range(board.width):
            falling = jit.load(board.spare, x, 0)
            cells += tally(falling)
            falling = (falling >> 1) & ~board.column(x)
            jit.store(board.spare, x, 0, falling)
            left |= falling
        total += tallied(cells)
    return total


def well_depths(board: Outcome) -> Lanes:
    """1 + 2 + ... + d, for the d empty cells from each run's highest well cell to its bottom."""
    twice = jit.spread(0)
    for x in range(board.width):
        cells = well_cells(board, x)
        while True:  # most often once
            top = bit_length(cells)
            bottom = bit_length(board.column(x) & ~(-1 << top))
            twice += (top - bottom) * (top - bottom + 1)
            cells &= ~(-1 << bottom)
            if not jit.which(cells != 0):
                break
    return twice >> 1


def hole_depth(board: Outcome) -> Lanes:
    covering = jit.spread(0)
    for x in range(board.width):
        covering += tally(board.column(x) & (board.column(x) + 1))
    return tallied(covering)


@jit.inline
def rows_with_holes(board: Outcome) -> Lanes:
    return count_ones(board.fact(HOLE_ROWS))


def diversity(board: Outcome) -> Lanes:
    """How many of the steps -2 to 2 occur between neighbouring columns."""
    seen = jit.spread(0)
    for x in range(board.width - 1):
        seen = seen | (1 << (board.rise(x) + 2))
    return count_ones(seen & 0b11111)
