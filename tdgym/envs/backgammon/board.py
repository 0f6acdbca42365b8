"""A board, and the move of one checker.

A board has a row of counts for each side, in that side's own numbering: index i is its point
i + 1, and then come `BAR` and `OFF`. A side moves towards index 0, and the mover's index i is the
opponent's 23 - i. Sets of places are bit masks.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdgym import jit

MOVER, OPPONENT = 0, 1
POINTS, BAR, OFF = 24, 24, 25
PLACES = 25  # where a checker can be before it is borne off
ROOM = 32  # of a row, which fills two sets of lanes
CHECKERS, HOME = 15, 6
N_ACTIONS = 6 * PLACES

type Board = NDArray[np.int8]


def new_boards(*shape: int) -> NDArray[np.int8]:
    return jit.aligned((*shape, 2, ROOM), np.int8)


@jit.inline
def copy_board(board: Board, into: Board) -> None:
    for side in range(2):
        jit.store(into, side, 0, jit.load(board, side, 0))
        jit.store(into, side, jit.LANES, jit.load(board, side, jit.LANES))


@jit.inline
def turn_round(board: Board, into: Board) -> None:
    """Copy a board with its sides swapped. `into` may be the board itself."""
    for first in (0, jit.LANES):
        mover, opponent = jit.load(board, MOVER, first), jit.load(board, OPPONENT, first)
        jit.store(into, MOVER, first, opponent)
        jit.store(into, OPPONENT, first, mover)


@jit.inline
def set_up(counts: NDArray[Any], board: Board) -> None:
    """Fill a board from the mover's 25 counts and then the opponent's."""
    for side in range(2):
        off = CHECKERS
        for place in range(PLACES):
            board[side, place] = counts[side * PLACES + place]
            off -= counts[side * PLACES + place]
        board[side, OFF] = max(off, 0)


@jit.inline
def holding(board: Board, side: int, least: int) -> int:
    """The places, the bar included, where a side has at least so many checkers."""
    near, far = jit.load(board, side, 0) >= least, jit.load(board, side, jit.LANES) >= least
    return (jit.which(near) | jit.which(far) << jit.LANES) & ((1 << PLACES) - 1)


@jit.inline
def across(places: int) -> int:
    """The same points in the other side's numbering."""
    return jit.reverse_bits(places) >> (32 - POINTS)


@jit.inline
def sources(own: int, blocked: int, die: int) -> int:
    """The places from which a checker can play a die, for a side that occupies `own`."""
    free = own & (1 << BAR) or own
    movable = free & ~(blocked << die) & -(1 << die)
    if own < 1 << HOME:  # bearing off: by the exact die, or a higher one from the highest point
        movable |= own & (1 << (die - 1)) if own >> die else own & ~smeared(own >> 1)
    return movable


@jit.inline
def smeared(places: int) -> int:
    """The highest of some places, and all below it."""
    return (1 << int(jit.bit_length(places))) - 1


@jit.inline
def destination(source: int, die: int) -> int:
    return source - die if source >= die else OFF


@jit.inline
def move_checker(board: Board, source: int, die: int) -> None:
    """Make a legal move for the mover, hitting any blot where it lands."""
    target = destination(source, die)
    board[MOVER, np.uint64(source)] -= 1
    board[MOVER, np.uint64(target)] += 1
    if target != OFF:
        board[OPPONENT, BAR] += board[OPPONENT, np.uint64(POINTS - 1 - target)]
        board[OPPONENT, np.uint64(POINTS - 1 - target)] = 0


@jit.inline
def points_won(board: Board) -> int:
    """1, 2 for a gammon or 3 for a backgammon, if the mover has borne off. Otherwise 0."""
    if board[MOVER, OFF] < CHECKERS:
        return 0
    if board[OPPONENT, OFF] > 0:
        return 1
    return 3 if holding(board, OPPONENT, 1) >> (POINTS - HOME) else 2


@jit.inline
def is_race(board: Board) -> bool:
    """Whether the two sides have passed each other."""
    rearmost = jit.bit_length(holding(board, MOVER, 1)) + jit.bit_length(
        holding(board, OPPONENT, 1)
    )
    return bool(rearmost <= POINTS)
