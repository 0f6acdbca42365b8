"""Features beyond the published ones, which `tetris-best` uses. docs/tetris.md defines them."""

from tdgym import jit
from tdgym.envs.tetris.rules import Outcome
from tdgym.jit import Lanes, count_ones, maximum, minimum, smear, where

# The shape of the surface


@jit.inline
def total_height(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += board.height(x)
    return total


def bumpiness(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width - 1):
        total += abs(board.rise(x))
    return total


def steps(board: Outcome, size: int) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width - 1):
        total += abs(board.rise(x)) == size
    return total


def peaks(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(1, board.width - 1):
        total += maximum(minimum(board.rise(x - 1), -board.rise(x)), 0)
    return total


@jit.inline
def pits(board: Outcome, deeper_than: int) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += minimum(-board.rise(x - 1), board.rise(x)) > deeper_than
    return total


def spare_pits(board: Outcome, i: int) -> Lanes:
    return maximum(pits(board, i + 1) - 1, 0)


def headroom(board: Outcome, rows: int) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += board.height(x) == board.rows - rows
    return total


def edge_heights(board: Outcome, inset: int) -> Lanes:
    return board.height(inset) + board.height(board.width - 1 - inset)


# Where the pieces can lie without leaving a hole or losing, as a bit for each leftmost column


@jit.inline
def ledges(board: Outcome, rise: int, rows: int) -> Lanes:
    """Where the next column is `rise` higher, with so many rows over the lower of the two."""
    bits = jit.spread(0)
    for x in range(board.width - 1):
        room = minimum(board.height(x), board.height(x + 1)) <= board.rows - rows
        bits = bits | where((board.rise(x) == rise) & room, 1 << x, 0)
    return bits


@jit.inline
def lying(board: Outcome, rise: int, then: int) -> Lanes:
    """Where two rises follow each other, with two rows over the lowest of the three columns."""
    first_lowest = ledges(board, rise, 2) & (ledges(board, then, 0) >> 1)
    return first_lowest | (ledges(board, rise, 0) & (ledges(board, then, 2) >> 1))


@jit.inline
def scarcity(lying: Lanes, upright: Lanes) -> Lanes:
    """4 for a piece with no place, 1 for a piece with one, and otherwise 0."""
    lack = maximum(2 - count_ones(lying) - count_ones(upright), 0)
    return lack * lack


def scarcity_o(board: Outcome) -> Lanes:
    return scarcity(ledges(board, 0, 2), jit.spread(0))


def scarcity_t(board: Outcome) -> Lanes:
    upright = ledges(board, 1, 3) | ledges(board, -1, 3)
    return scarcity(lying(board, 0, 0) | lying(board, -1, 1), upright)


def scarcity_sz(board: Outcome) -> Lanes:
    s = scarcity(lying(board, 0, 1), ledges(board, -1, 3))
    return s + scarcity(lying(board, -1, 0), ledges(board, 1, 3))


def scarcity_jl(board: Outcome) -> Lanes:
    level, flat = lying(board, 0, 0), ledges(board, 0, 3)
    j = scarcity(level | lying(board, 0, -1), flat | ledges(board, 2, 3))
    return j + scarcity(level | lying(board, 1, 0), flat | ledges(board, -2, 3))


# How hard the holes are to uncover


@jit.inline
def gaps(board: Outcome, rows: Lanes) -> Lanes:
    """The empty cells in some rows."""
    total = jit.spread(0)
    for x in range(board.width):
        total += count_ones(rows & ~board.column(x))
    return total


@jit.inline
def top_hole_row(board: Outcome) -> Lanes:
    under = smear(board.hole_rows())
    return under ^ (under >> 1)


@jit.inline
def lid(board: Outcome) -> Lanes:
    """The rows that have a cell over one of the highest holes."""
    rows = jit.spread(0)
    for x in range(board.width):
        rows = rows | where((top_hole_row(board) & ~board.column(x)) != 0, board.column(x), 0)
    return rows & ~smear(board.hole_rows())


def lid_rows(board: Outcome) -> Lanes:
    return count_ones(lid(board))


def lid_gaps(board: Outcome) -> Lanes:
    return gaps(board, lid(board))


def top_row_gaps(board: Outcome) -> Lanes:
    return gaps(board, top_hole_row(board))


def overhung(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        walled = smear(board.column(x - 1)) & smear(board.column(x + 1))
        total += count_ones(board.holes(x) & ~walled)
    return total


@jit.inline
def pressure(board: Outcome) -> Lanes:
    """How far the highest hole is above the ninth row from the top."""
    return maximum(jit.bit_length(board.hole_rows()) + 9 - board.rows, 0)


def pressure_squared(board: Outcome) -> Lanes:
    return pressure(board) * pressure(board)


def pressed_lid_gaps(board: Outcome) -> Lanes:
    return pressure(board) * gaps(board, lid(board))
