"""Whole turns: every legal play of a roll, and the moves that can begin one.

Dice are (high, low, count). A roll has a count of 2, or 4 for doubles, and one die left is
(die, die, 1).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit, splitmix
from tdgym.envs.backgammon.board import (
    MOVER,
    OFF,
    OPPONENT,
    PLACES,
    Board,
    across,
    copy_board,
    destination,
    holding,
    move_checker,
    new_boards,
    sources,
)

type Dice = tuple[int, int, int]

# Up to four moves of doubles from 15 checkers, rear first: 1 + 15 + 120 + 680 + 3060.
MAX_NODES = 3876
SLOT_BITS = 9  # two dice give at most 15 × 16 + 15 boards

# Two moves change a count by -2 to 2, so the sum of these tells their outcomes apart exactly.
KEYS = np.array([5**place for place in range(PLACES)] + [0], np.int64)

# What `Plays.nodes` holds: the node before, the action from there, the places that the mover
# occupies, the points where it has hit, and its sum of `KEYS`.
PARENT, ACTION, OWN, HITS, KEY = range(5)


@jit.inline
def as_dice(a: int, b: int) -> Dice:
    return max(a, b), min(a, b), 4 if a == b else 2


@jit.inline
def after_move(own: int, board: Board, source: int, die: int) -> int:
    """The places occupied after a checker of a board has moved."""
    left = own ^ (int(board[MOVER, np.uint64(source)] == 1) << source)
    return (left | 1 << destination(source, die)) & ~(1 << OFF)


@jit.inline
def first_moves(board: Board, dice: Dice) -> tuple[int, int]:
    """The sources for the high die, and for the low one, that begin a legal play."""
    high, low, _ = dice
    own, blocked = holding(board, MOVER, 1), across(holding(board, OPPONENT, 2))
    by_high, by_low = sources(own, blocked, high), sources(own, blocked, low)
    if high == low:  # no move of doubles can spoil another
        return by_high, by_low
    both_high = followed(board, own, blocked, by_high, high, low)
    both_low = followed(board, own, blocked, by_low, low, high)
    if both_high or both_low:
        return both_high, both_low
    return by_high, 0 if by_high else by_low


@jit.inline
def followed(board: Board, own: int, blocked: int, starts: int, die: int, other: int) -> int:
    """Those of some moves after which the other die can be played."""
    kept = 0
    while starts:
        source = jit.lowest_one(starts)
        kept |= int(sources(after_move(own, board, source, die), blocked, other) != 0) << source
        starts &= starts - 1
    return kept


class Tree(jit.Variables):
    size: int
    blocked: int
    blots: int


@jit.trusted
class Plays(NamedTuple):
    """A tree of boards, a move apart. Node 0 is the board before the turn."""

    boards: NDArray[np.int8]
    nodes: NDArray[np.int64]
    slots: NDArray[np.int16]  # a hash table of the nodes that two dice have reached
    tree: Tree

    @jit.apart
    def find(self, board: Board, dice: Dice) -> tuple[int, int]:
        """The range of the nodes that end a legal play, each board once. If none does, node 0."""
        (high, low, count), tree, root = dice, self.tree, self.nodes[0]
        copy_board(board, self.boards[0])
        root[ACTION], root[OWN], root[HITS], root[KEY] = 6 * PLACES, holding(board, MOVER, 1), 0, 0
        tree.size, tree.blocked = 1, across(holding(board, OPPONENT, 2))
        tree.blots = across(holding(board, OPPONENT, 1)) & ~tree.blocked
        return self.one_die(high, count) if high == low else self.two_dice(high, low)

    def one_die(self, die: int, count: int) -> tuple[int, int]:
        first, end = 0, 1
        for _ in range(count):
            for node in range(first, end):
                # Rear checkers move first, which is always possible and gives each board once.
                self.extend(node, die, (2 << (self.nodes[node, ACTION] // 6)) - 1, False)
            if self.tree.size == end:
                break
            first, end = end, self.tree.size
        return first, end

    def two_dice(self, high: int, low: int) -> tuple[int, int]:
        self.extend(0, high, -1, False)
        after_high = self.tree.size
        self.extend(0, low, -1, False)
        after_low = self.tree.size
        for slot in range(1 << SLOT_BITS):
            self.slots[slot] = 0
        for node in range(1, after_low):
            self.extend(node, low if node < after_high else high, -1, True)
        if self.tree.size > after_low:
            return after_low, self.tree.size
        return (1, after_high) if after_high > 1 else (min(1, after_low - 1), after_low)

    def extend(self, parent: int, die: int, allowed: int, once: bool) -> None:
        """Add a node for each move of a die from an allowed source: if `once`, only new boards."""
        board = self.boards[np.uint64(parent)]
        before = self.nodes[np.uint64(parent)]
        tree = self.tree
        starts = sources(before[OWN], tree.blocked, die) & allowed
        while starts:
            source = jit.bit_length(starts) - 1
            starts ^= 1 << source
            target, node = destination(source, die), self.nodes[np.uint64(tree.size)]
            node[KEY] = before[KEY] + KEYS[np.uint64(target)] - KEYS[np.uint64(source)]
            node[HITS] = before[HITS] | (tree.blots & 1 << target)
            if not once or self.is_new(node):
                node[PARENT], node[ACTION] = parent, 6 * source + die - 1
                node[OWN] = after_move(before[OWN], board, source, die)
                copy_board(board, self.boards[np.uint64(tree.size)])
                move_checker(self.boards[np.uint64(tree.size)], source, die)
                tree.size += 1

    def is_new(self, node: Any) -> bool:
        slot = np.int64((np.uint64(node[KEY]) * splitmix.GOLDEN) >> np.uint64(64 - SLOT_BITS))
        while self.slots[np.uint64(slot)]:
            other = self.nodes[np.uint64(self.slots[np.uint64(slot)])]
            if other[KEY] == node[KEY] and other[HITS] == node[HITS]:
                return False
            slot = (slot + 1) % (1 << SLOT_BITS)
        self.slots[np.uint64(slot)] = self.tree.size
        return True

    def first_action(self, node: int) -> int:
        while self.nodes[node, PARENT]:
            node = self.nodes[node, PARENT]
        return int(self.nodes[node, ACTION])


def new_plays() -> Plays:
    nodes = jit.aligned((MAX_NODES + 1, 8), np.int64)
    return Plays(new_boards(MAX_NODES), nodes, jit.aligned((1 << SLOT_BITS,), np.int16), Tree())
