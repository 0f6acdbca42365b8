"""A position as text."""

from tdgym.envs.backgammon.board import BAR, CHECKERS, POINTS
from tdgym.envs.backgammon.position import Position

STACK = 5
WINS = {1: "wins", 2: "wins a gammon", 3: "wins a backgammon"}


def text(position: Position, dice: tuple[int, ...], points: int = 0, turn: str = "X") -> str:
    """The board in the numbering of its mover, X, whose home is at the bottom right."""

    def cell(index: int, height: int) -> str:
        own, other = position.mover[index], position.opponent[POINTS - 1 - index]
        if own + other <= height:
            return "." if height == 0 else ""
        return (
            str(own + other) if height == STACK - 1 and own + other > STACK else "X" if own else "O"
        )

    def line(cells: list[str], edge: str = "|") -> str:
        halves = ("".join(f"{cell:>3}" for cell in half) for half in (cells[:6], cells[6:]))
        return f"{edge}{f' {edge}'.join(halves)} {edge}".rstrip()

    def side(mark: str, counts: tuple[int, ...], pips: int) -> str:
        return f"{mark}: {pips} pips, {counts[BAR]} on the bar, {CHECKERS - sum(counts)} off"

    top, bottom = range(12, POINTS), range(11, -1, -1)
    ending = f"{'X' if points > 0 else 'O'} {WINS.get(abs(points))}"
    lines = [
        line([str(index + 1) for index in top], " "),
        *(line([cell(index, height) for index in top]) for height in range(STACK)),
        line([""] * 12),
        *(line([cell(index, height) for index in bottom]) for height in reversed(range(STACK))),
        line([str(index + 1) for index in bottom], " "),
        side("X", position.mover, position.pips[0]),
        side("O", position.opponent, position.pips[1]),
        ending if points else f"{turn} to play {'-'.join(map(str, dice))}",
    ]
    return "\n".join(lines) + "\n"
