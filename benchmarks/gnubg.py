"""GNU Backgammon's network, and pubeval, as opponents. gnubg-nn is GPL, and only ever a referee."""

from collections.abc import Sequence

import gnubg_nn

from tdgym.envs.backgammon import Position


def board(position: Position) -> list[list[int]]:
    return [list(position.opponent), list(position.mover)]


def gnubg(position: Position, dice: Sequence[int], plies: int = 0) -> Position:
    """The position after its play. It counts plies from 0."""
    _, key = gnubg_nn.best_move(board(position), *dice, n=plies, b=1)
    return Position(*gnubg_nn.board_from_position_key(key))


def pubeval(position: Position, dice: Sequence[int]) -> Position:
    """The position after the play of Tesauro's public linear evaluator."""
    mover, opponent = list(position.mover), list(position.opponent)
    moves = gnubg_nn.pub_best_move(board(position), *dice)
    for source, target in zip(moves[::2], moves[1::2], strict=True):
        mover[source] -= 1
        if target >= 0:
            mover[target] += 1
            opponent[24], opponent[23 - target] = opponent[24] + opponent[23 - target], 0
    return Position(mover, opponent)
