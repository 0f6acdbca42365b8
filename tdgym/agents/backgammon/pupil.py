"""What a network and its scout learn from lessons."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.backgammon.design import Rectifiers, Store
from tdgym.agents.backgammon.lessons import (
    BEFORE,
    BEST,
    HIGH,
    LOW,
    MISSED,
    PLAYED,
    RIVAL,
    TAUGHT,
    Lessons,
)
from tdgym.agents.backgammon.network import Chances, Network, equity
from tdgym.agents.backgammon.scout import Scout
from tdgym.envs.backgammon.board import Board, copy_board, new_boards
from tdgym.envs.backgammon.plays import Plays, as_dice, new_plays

# An error that a play shares with its rival changes no choice, so their gap counts for much more.
CONTRAST = 30.0
WORTH = np.array([2.0, 1.0, 1.0, -1.0, -1.0])  # of each chance, in equity
# Targets stay this far inside the sigmoid's range. Chasing one outside it, a sum grows for ever.
RARE = 0.0003
# The scout learns from one turn in so many, and from all where it missed, by how much it missed.
SCOUTED, COSTLY, DEAREST = 4, 80, 400  # the last two in thousandths of a point


@jit.trusted
class Pupil(NamedTuple):
    """Adds up the gradient of the cross-entropies, plus CONTRAST · (error of the gap)² / 2."""

    played: Network
    rival: Network  # on the same weights
    scout: Scout
    plays: Plays
    lessons: Lessons
    board: Board
    aim: Chances

    def study(self, turns: NDArray[np.int64]) -> None:
        boards, facts, targets = self.lessons
        for t in turns:
            error, gap = self.error(self.played, boards[t, PLAYED], targets[t, PLAYED]), 0.0
            if facts[t, TAUGHT] == 2:
                gap = error - self.error(self.rival, boards[t, RIVAL], targets[t, RIVAL])
                self.learn(self.rival, targets[t, RIVAL], -gap)
            self.learn(self.played, targets[t, PLAYED], gap)
        for i in range(len(turns)):
            t = turns[i]
            weight = (i % SCOUTED == 0) + min(facts[t, MISSED], DEAREST) / COSTLY
            if weight:
                copy_board(boards[t, BEFORE], self.board)
                roll: Any = np.int64(facts[t, HIGH]), np.int64(facts[t, LOW])  # as other dice are
                first, end = self.plays.find(self.board, as_dice(roll[0], roll[1]))
                if end - first > 1:
                    self.scout.learn(self.plays, first, end, facts[t, BEST], weight)

    def error(self, network: Network, board: Board, target: Chances) -> float:
        copy_board(board, self.board)
        return equity(target) - network.value(self.board, True)

    def learn(self, network: Network, target: Chances, gap: float) -> None:
        for outcome in range(5):
            y = network.outputs.y[0, outcome]
            aim = min(max(target[outcome], RARE), 1 - RARE) if y else 0.0  # 0 is by the rules
            self.aim[outcome] = aim + CONTRAST * gap * WORTH[outcome] * y * (1 - y)
        network.learn(self.board, self.aim, 1.0)


def new_pupil(design: Rectifiers, store: Store, gradient: Store, lessons: Lessons) -> Pupil:
    played, rival = (design.network(store, gradient) for _ in range(2))
    room = new_boards(), np.zeros(5, np.float32)
    return Pupil(played, rival, design.scout(store, gradient), new_plays(), lessons, *room)
