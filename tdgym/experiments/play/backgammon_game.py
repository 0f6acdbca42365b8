"""Games between a person and a network, in which a turn can be taken back until it is finished."""

import numpy as np

from tdgym.agents import TDGammon
from tdgym.envs.backgammon import START, Play, Position, legal_plays
from tdgym.envs.backgammon.board import OFF, PLACES, destination, move_checker, points_won
from tdgym.envs.backgammon.plays import first_moves
from tdgym.envs.backgammon.position import on_board
from tdgym.envs.backgammon.rules import opening_roll, roll_of

HUMAN, NET = 0, 1


class Game:
    """Every position here has the person as its mover.

    Attributes:
        start: The position at the start of the turn.
        roll: The turn's two dice.
        plays: The person's legal plays of them.
        actions: The moves made so far in the turn, in the groups that `undo` takes back.
        reply: The net's last play, from its own side.
        report: What it rolled for that.
        points: What the person has won or lost, once the game is over.
        score: Each side's points in all the games.
    """

    def __init__(self, seed: int | None) -> None:
        self._rng, self.score = np.random.default_rng(seed), [0, 0]
        self.begin()

    def begin(self) -> None:
        dice, mine = opening_roll(int(self._rng.integers(30)))
        self.reply: Play | None = None
        self.points, self.report = 0, ""
        self._give(HUMAN if mine else NET, START, dice[:2])

    @property
    def position(self) -> Position:
        return self._after(self._moves)

    @property
    def dice_left(self) -> tuple[int, ...]:
        """Those that the person has still to play."""
        return self._left(self._moves) if self._legal(self._moves) else ()

    def sources(self) -> set[int]:
        return {action // 6 for action in self._legal(self._moves)}

    def routes(self, source: int) -> dict[int, list[int]]:
        """Where one checker can go, each by the fewest moves, and with the higher die first."""
        routes: dict[int, list[int]] = {}
        paths: list[tuple[int, list[int]]] = [(source, [])]
        for place, path in paths:
            for action in self._legal(self._moves + path):
                target = destination(place, action % 6 + 1)
                if action // 6 == place and target not in routes:
                    routes[target] = [*path, action]
                    paths += [(target, routes[target])] * (target != OFF)
        return routes

    def move(self, actions: list[int]) -> None:
        self.actions.append(actions)
        if points_won(self.position.board()):
            self.finish_turn()

    def undo(self) -> None:
        self.actions.pop()

    def finish_turn(self) -> None:
        self._hand_over(self.position, HUMAN)

    def answer(self, net: TDGammon) -> None:
        """Let the net take its turn."""
        self.reply = net.choose(self.start.swapped(), self.roll)
        self.report = "It rolled {}-{}".format(*self.roll) + (
            ":" if self.reply else ", and passed."
        )
        self._hand_over(self.reply.after if self.reply else self.start.swapped(), NET)

    @property
    def _moves(self) -> list[int]:
        return [action for group in self.actions for action in group]

    def _hand_over(self, after: Position, side: int) -> None:
        won = points_won(after.board())
        self.score[side] += won
        self.points = won if side == HUMAN else -won
        roll = () if won else roll_of(int(self._rng.integers(36)))[:2]
        self._give(1 - side, after.swapped() if side == NET else after, roll)

    def _give(self, turn: int, position: Position, roll: tuple[int, ...]) -> None:
        self.turn, self.start, self.roll = turn, position, roll
        self.plays = legal_plays(position, roll) if turn == HUMAN and roll else []
        self.actions: list[list[int]] = []

    def _after(self, moves: list[int]) -> Position:
        board = self.start.board()
        for action in moves:
            move_checker(board, action // 6, action % 6 + 1)
        return on_board(board)

    def _left(self, moves: list[int]) -> tuple[int, ...]:
        dice = list(self.roll * (2 if len(set(self.roll)) == 1 else 1))
        for action in moves:
            dice.remove(action % 6 + 1)
        return tuple(dice)

    def _legal(self, moves: list[int]) -> list[int]:
        if not (self.plays and (dice := self._left(moves))):
            return []
        starts = first_moves(self._after(moves).board(), (dice[0], dice[-1], len(dice)))
        pairs = zip((dice[0], dice[-1]), starts, strict=True)
        return [6 * i + die - 1 for die, places in pairs for i in range(PLACES) if places >> i & 1]
