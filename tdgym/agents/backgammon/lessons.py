"""Games of a network against itself, in which a search of two plies gives each board's target."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit, splitmix
from tdgym.agents.backgammon.network import WIN, Chances, equity, flip
from tdgym.agents.backgammon.search import Lookahead, OnePly, new_lookahead
from tdgym.envs.backgammon.board import Board, copy_board, new_boards, points_won, turn_round
from tdgym.envs.backgammon.plays import Dice
from tdgym.envs.backgammon.position import START
from tdgym.envs.backgammon.rules import opening_roll, roll_of
from tdgym.splitmix import Random

MOST_TURNS = 400  # at which a game is dropped. Only an untrained network's last so long
TEMPERATURE = 0.01  # of the softmax, in points
CLOSE = 0.1  # a rival is taught if it comes within so many points

PLAYED, RIVAL, BEFORE = range(3)
HIGH, LOW, BEST, MISSED, TAUGHT = range(5)


class Lessons(NamedTuple):
    """A row for each turn.

    Its facts are the dice, the node of the best play, the thousandths of a point that the scout's
    list missed it by, and how many of the boards have targets.
    """

    boards: NDArray[np.int8]  # that it left, that the next best play would have, and before it
    facts: NDArray[np.int16]
    targets: NDArray[np.float32]


def new_lessons(turns: int) -> Lessons:
    boards, facts = np.asarray(new_boards(turns, 3)), np.zeros((turns, 5), np.int16)
    return Lessons(boards, facts, np.zeros((turns, 2, 5), np.float32))


@jit.trusted
class Teacher(NamedTuple):
    """Plays for both sides, and writes down the `lessons` of each game."""

    lookahead: Lookahead
    start: Board
    board: Board
    lessons: Lessons
    values: NDArray[np.float32]  # of each board left, at 1-ply
    missed: NDArray[np.float32]  # of each turn: the best play's chances, less the best listed's
    listed: Chances  # of the best play that the scout lists
    error: Chances
    random: Random

    def play(self, seed: int, lam: float) -> tuple[int, int]:
        """One game. Returns the points of the side that began, and the turns."""
        self.random.state[0] = splitmix.scramble(np.uint64(seed))
        dice, _ = opening_roll(self.random.integers(30))
        copy_board(self.start, self.board)
        self.lookahead.greedy.look_near(self.board)  # after this, each board's search does it
        turns = points = 0
        while not points and turns < MOST_TURNS:
            self.take_turn(turns, dice)
            after, turns = self.lessons.boards[turns, PLAYED], turns + 1
            points = points_won(after)
            turn_round(after, self.board)
            dice = roll_of(self.random.integers(36))
        self.set_targets(turns - 1, lam)
        return points if turns % 2 else -points, turns

    def take_turn(self, t: int, dice: Dice) -> None:
        """Draw a play and then a rival by a softmax of the equities, and search both.

        Every play is valued. What the scout left out would otherwise never be found to be good.
        """
        (network, _, plays), listed = self.lookahead.greedy, self.listed
        self.lookahead.greedy.best(self.board, dice, listed, True)
        first, end = plays.find(self.board, dice)
        best = played = rival = first
        highest = top = second = -np.inf
        for node in range(first, end):
            value = network.value(plays.boards[node], False)
            noisy = value - TEMPERATURE * np.log(-np.log(self.random.random()))
            if value > highest:
                best, highest = node, value
                for outcome in range(5):
                    self.missed[t, outcome] = network.outputs.y[0, outcome] - listed[outcome]
            if noisy > top or node == first:
                played, top, rival, second = node, noisy, played, top
                for outcome in range(5):
                    self.values[t, outcome] = network.outputs.y[0, outcome]
            elif noisy > second:
                rival, second = node, noisy

        boards, facts = self.lessons.boards[t], self.lessons.facts[t]
        copy_board(self.board, boards[BEFORE])
        copy_board(plays.boards[played], boards[PLAYED])
        copy_board(plays.boards[rival], boards[RIVAL])
        facts[HIGH], facts[LOW], _ = dice
        facts[MISSED] = 1000 * (highest - equity(listed))
        contested = top - second < CLOSE and not points_won(boards[RIVAL])
        facts[BEST], facts[TAUGHT] = best, 0 if points_won(boards[PLAYED]) else 1 + contested
        for which in range(facts[TAUGHT] - 1, -1, -1):  # `PLAYED` last, for the next turn's sake
            self.lookahead.look(boards[which], 2)
            for outcome in range(5):
                self.lessons.targets[t, which, outcome] = self.lookahead.chances[outcome]

    def set_targets(self, turns: int, lam: float) -> None:
        """To each board's value at 2-ply, add λ times the error of the next board's value.

        What the scout missed on the next roll is added too, which on average makes up for it.
        """
        error, targets = self.error, self.lessons.targets
        for outcome in range(5):
            error[outcome] = 0
        for t in range(turns - 1, -1, -1):
            for outcome in range(5):
                error[outcome] = lam * error[outcome] + self.missed[t + 1, outcome]
            flip(error)
            error[WIN] -= 1  # a difference of chances has no 1 to take it from
            for outcome in range(5):
                targets[t, PLAYED, outcome] += error[outcome]
                targets[t, RIVAL, outcome] += error[outcome]
                error[outcome] = targets[t, PLAYED, outcome] - self.values[t, outcome]


def new_teacher(greedy: OnePly) -> Teacher:
    boards = START.board(), new_boards(), new_lessons(MOST_TURNS)
    values, missed = np.zeros((2, MOST_TURNS, 5), np.float32)
    listed, error = np.zeros((2, 5), np.float32)
    chances = values, missed, listed, error
    return Teacher(new_lookahead(greedy), *boards, *chances, splitmix.stream(0, 0))
