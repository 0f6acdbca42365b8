"""The features of a board, each for all the lanes of an `Outcome`. docs/tetris.md defines them."""

from tdgym import jit
from tdgym.envs.tetris.rules import OWN, ROW, TALL, Outcome
from tdgym.jit import Lanes, bit_length, count_ones, smear

# Bertsekas and Ioffe's


def heights(board: Outcome, x: int) -> Lanes:
    return board.height(x)


def differences(board: Outcome, x: int) -> Lanes:
    return abs(board.rise(x))


def greatest_height(board: Outcome) -> Lanes:
    filled = board.column(0)
    for x in range(1, board.width):
        filled = filled | board.column(x)
    return bit_length(filled)


def holes(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += board.height(x) - count_ones(board.column(x))
    return total


def constant(board: Outcome) -> Lanes:
    return jit.spread(1)


# Dellacherie's, and Thiery and Scherrer's


def landing_height(board: Outcome) -> Lanes:
    return 0.5 * (2 * board.fact(ROW) + board.fact(TALL) - 1)


def eroded_cells(board: Outcome) -> Lanes:
    return board.lines() * board.fact(OWN)


def row_transitions(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width + 1):
        total += count_ones((board.column(x - 1) ^ board.column(x)) & board.inside())
    return total


def column_transitions(board: Outcome) -> Lanes:
    """The floor is filled and the sky is empty, so each run of holes adds two changes to one."""
    runs = jit.spread(0)
    for x in range(board.width):
        runs += count_ones(board.column(x) & ~((board.column(x) << 1) | 1))
    return 2 * runs + board.width


@jit.inline
def find_wells(board: Outcome) -> None:
    """Put the well cells, which are empty between filled neighbours, in `board.spare`."""
    for x in range(board.width):
        between = board.column(x - 1) & board.column(x + 1) & board.inside()
        jit.store(board.spare, x, 0, between & ~board.column(x))


def wells(board: Outcome) -> Lanes:
    """Each well cell counts itself, and the unbroken run of empty cells under it."""
    find_wells(board)
    total, left = jit.spread(0), jit.spread(1)
    while jit.which(left != 0):
        left = jit.spread(0)
        for x in range(board.width):
            falling = jit.load(board.spare, x, 0)
            total += count_ones(falling)
            falling = (falling >> 1) & ~board.column(x)
            jit.store(board.spare, x, 0, falling)
            left = left | falling
    return total


def well_depths(board: Outcome) -> Lanes:
    """1 + 2 + ... + d, for the d empty cells from each run's highest well cell to its bottom."""
    find_wells(board)
    twice, left = jit.spread(0), jit.spread(1)
    while jit.which(left != 0):
        left = jit.spread(0)
        for x in range(board.width):
            cells = jit.load(board.spare, x, 0)
            floor = board.column(x) & smear(cells)
            d = bit_length(cells) - bit_length(floor)
            twice += d * (d + 1)
            jit.store(board.spare, x, 0, cells & smear(floor))
            left = left | (cells & smear(floor))
    return twice >> 1


def hole_depth(board: Outcome) -> Lanes:
    total = jit.spread(0)
    for x in range(board.width):
        total += count_ones(board.column(x) & (board.column(x) + 1))
    return total


@jit.inline
def rows_with_holes(board: Outcome) -> Lanes:
    return count_ones(board.hole_rows())


def diversity(board: Outcome) -> Lanes:
    """How many of the steps -2 to 2 occur between neighbouring columns."""
    seen = jit.spread(0)
    for x in range(board.width - 1):
        seen = seen | (1 << (board.rise(x) + 2))
    return count_ones(seen & 0b11111)
