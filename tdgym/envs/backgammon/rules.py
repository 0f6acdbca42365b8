"""The game a checker at a time, against an opponent whose turns come between.

A state is the mover's 25 counts, the opponent's 25, and how often each die is left to play. That is
the observation. Then come the points won (negative if lost), and the dice's seed and draws so far.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tdgym import jit, splitmix
from tdgym.envs.backgammon.board import (
    N_ACTIONS,
    PLACES,
    Board,
    copy_board,
    move_checker,
    new_boards,
    points_won,
    set_up,
    turn_round,
)
from tdgym.envs.backgammon.plays import Dice, Plays, as_dice, first_moves, new_plays
from tdgym.envs.backgammon.position import START
from tdgym.envs.base import State

DICE = 2 * PLACES
OBSERVED = DICE + 6
POINTS_WON, SEED, DRAWS, STATE_SIZE = range(OBSERVED, OBSERVED + 4)
OPENING = np.array(START.mover + START.opponent, np.int64)


@jit.inline
def dice_left(state: State) -> Dice:
    high, low, count = 0, 7, 0
    for die in range(1, 7):
        if state[DICE + die - 1]:
            high, low, count = die, min(low, die), count + state[DICE + die - 1]
    return high, low, count


@jit.inline
def is_turn(observation: NDArray[Any]) -> bool:
    """Whether numbers from 0 to 15 are an observation whose plays can be listed."""
    mover, opponent, clash = 0, 0, False
    for place in range(PLACES):
        mover, opponent = mover + observation[place], opponent + observation[PLACES + place]
        clash |= place < 24 and observation[place] * observation[DICE - 2 - place] != 0
    high, low, count = dice_left(observation)
    return mover <= 15 and opponent <= 15 and not clash and count <= (4 if high == low else 2)


@jit.inline
def below(state: State, n: int) -> int:
    """A random number from 0 to n - 1. Handing a Generator to each step would triple its cost."""
    state[DRAWS] += 1
    bits = np.uint64(state[SEED]) + splitmix.GOLDEN * np.uint64(state[DRAWS])
    return int(splitmix.as_fraction(bits) * n)


@jit.inline
def roll_of(number: int) -> Dice:
    """One of the 36 rolls."""
    return as_dice(number // 6 + 1, number % 6 + 1)


@jit.inline
def opening_roll(number: int) -> tuple[Dice, bool]:
    """One of the 30 throws of a die each that differ, and whether the mover's is the higher."""
    mine = number // 5 + 1
    theirs = (mine + number % 5) % 6 + 1
    return as_dice(mine, theirs), mine > theirs


class Opponent(Protocol):
    """A player, as a `jit.trusted`."""

    def take_turn(self, board: Board, dice: Dice, state: State) -> None:
        """Make a legal play for the board's mover. It may draw from the state's random numbers."""


@jit.trusted
class RandomPlayer(NamedTuple):
    """Chooses uniformly among the boards that it can leave."""

    plays: Plays

    def take_turn(self, board: Board, dice: Dice, state: State) -> None:
        first, end = self.plays.find(board, dice)
        copy_board(self.plays.boards[first + below(state, end - first)], board)


def random_player(name: str = "random") -> RandomPlayer:
    return RandomPlayer(new_plays())


@jit.trusted
class Absent(NamedTuple):
    """Holds the place of an opponent whose turns Python takes."""


@jit.trusted
class Table(NamedTuple):
    """The rules of the mover's own turn. `board` is the state's, from `read` to `write`."""

    board: Board

    def read(self, state: State) -> None:
        set_up(state, self.board)

    def write(self, state: State) -> None:
        for side in range(2):
            for place in range(PLACES):
                state[side * PLACES + place] = self.board[side, place]

    def take_dice(self, state: State, dice: Dice) -> bool:
        """Give the mover some dice if it can play them, and say whether it can."""
        (high, low, count), (by_high, by_low) = dice, first_moves(self.board, dice)
        playable = count > 0 and (by_high | by_low) != 0
        for die in range(1, 7):
            state[DICE + die - 1] = playable * ((die == high) + (die == low)) * count // 2
        return playable

    def allow(self, state: State, legal: NDArray[Any]) -> None:
        """The actions that begin a legal play. With no dice left, action 0 stands in."""
        self.read(state)
        for action in range(N_ACTIONS):
            legal[action] = 0
        high, low, count = dice = dice_left(state)
        if count == 0:
            legal[0] = 1
            return
        by_high, by_low = first_moves(self.board, dice)
        for source in range(PLACES):
            legal[6 * source + high - 1] = by_high >> source & 1
            legal[6 * source + low - 1] = by_low >> source & 1

    def step(self, state: State, action: int) -> bool:
        """Play a legal action on `board`, and say whether the turn goes on."""
        (high, low, count), die = dice_left(state), action % 6 + 1
        move_checker(self.board, action // 6, die)
        other = low if die == high else high
        return self.take_dice(state, (other, other, count - 1))


@jit.trusted
class Backgammon(NamedTuple):
    """The environment's rules. With `gammons`, rewards are signed points."""

    table: Table
    opponent: Opponent
    gammons: int
    legal: NDArray[np.int8]

    def start(self, state: State, rng: np.random.Generator) -> None:
        self.open(state, rng.random())

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        return self.play(state, action)

    def observe(self, state: State, out: Any) -> None:
        for i in range(OBSERVED):
            out[i] = state[i]

    def allow(self, state: State, legal: NDArray[Any]) -> None:
        self.table.allow(state, legal)

    def open(self, state: State, chance: float) -> None:
        dice, mine = self.set_out(state, chance)
        if mine:
            self.table.take_dice(state, dice)
        else:
            self.wait(state, dice)

    def set_out(self, state: State, chance: float) -> tuple[Dice, bool]:
        """Set up the checkers, seed the dice, and throw to see who starts."""
        for i in range(STATE_SIZE):
            state[i] = OPENING[i] if i < DICE else 0
        state[SEED] = int(chance * 2.0**53)
        self.table.read(state)
        return opening_roll(below(state, 30))

    def roll(self, state: State) -> Dice:
        return roll_of(below(state, 36))

    def offer(self, state: State, dice: Dice) -> bool:
        """Give the mover of a state some dice if it can play them, and say whether it can."""
        self.table.read(state)
        return self.table.take_dice(state, dice)

    def play(self, state: State, action: int) -> tuple[float, bool]:
        if self.ends_turn(state, action):
            self.wait(state, self.roll(state))
        return self.outcome(state)

    def ends_turn(self, state: State, action: int) -> bool:
        """Play the legal action nearest to this one, and say whether the opponent is to roll."""
        if state[POINTS_WON]:
            return False
        self.allow(state, self.legal)
        nearest = action if self.legal[action] else -N_ACTIONS
        for other in range(N_ACTIONS * (nearest != action)):
            if self.legal[other] and abs(other - action) < abs(nearest - action):
                nearest = other
        goes_on = self.table.step(state, nearest)
        self.table.write(state)
        state[POINTS_WON] = points_won(self.table.board)
        return not (goes_on or state[POINTS_WON])

    @jit.apart
    def wait(self, state: State, dice: Dice) -> None:
        """Let the opponent play these dice, and go on until the mover can move or has lost."""
        board = self.table.board
        while True:
            turn_round(board, board)
            self.opponent.take_turn(board, dice, state)
            if not self.hand_back(state):
                break
            dice = self.roll(state)

    def hand_back(self, state: State) -> bool:
        """End the opponent's turn and roll for the mover. Says whether the mover must pass."""
        board = self.table.board
        state[POINTS_WON] = -points_won(board)
        turn_round(board, board)
        self.table.write(state)
        return not (state[POINTS_WON] or self.table.take_dice(state, self.roll(state)))

    def outcome(self, state: State) -> tuple[float, bool]:
        return reward_for(state[POINTS_WON], self.gammons), state[POINTS_WON] != 0


@jit.inline
def reward_for(points: int, gammons: int) -> float:
    return float(points if gammons else int(points > 0))


def rules(opponent: Any, gammons: bool) -> Backgammon:
    return Backgammon(Table(new_boards()), opponent, int(gammons), np.zeros(N_ACTIONS, np.int8))
