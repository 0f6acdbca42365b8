"""Tetris as a Gymnasium environment."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.base import State
from tdgym.envs.game import GameEnv
from tdgym.envs.tetris import boards, rules
from tdgym.envs.tetris.boards import Grid
from tdgym.envs.tetris.pieces import N_PIECES, PIECES, ROTATIONS, placement
from tdgym.envs.tetris.rules import EXTRAS, FULL, LINES, LOSES, PIECE, PLACED, ROW, Tetris
from tdgym.settings import Fixed

if TYPE_CHECKING:
    from pygame import Surface

UNKNOWN = N_PIECES + 1  # the colour of a cell that was not seen to be placed; 0 is empty


@jit.trusted
class Referee(NamedTuple):
    """What the environment asks of the rules."""

    rules: Tetris
    grid: Grid

    def look(self, state: State, board: NDArray[np.int8], losing: NDArray[np.int8]) -> None:
        self.grid.unpack(state, board)
        for first in range(0, len(losing), jit.LANES):
            self.rules.drop(state, first)
            bits = jit.which(self.rules.outcome.loses() & self.rules.legal(state, first))
            for action in range(first, min(first + jit.LANES, len(losing))):
                losing[action] = (bits >> (action - first)) & 1

    def landing(self, state: State, action: int) -> tuple[int, int, int]:
        facts, lane = self.rules.outcome.facts, action % jit.LANES
        self.rules.drop(state, action - lane)
        return facts[ROW, lane], facts[FULL, lane], facts[LOSES, lane]


class Landing(NamedTuple):
    """Where an action leaves the piece, before any clearing. Rows count from 0 at the floor."""

    cells: list[tuple[int, int]]  # as (column, row)
    full_rows: list[int]
    loses: bool


class TetrisEnv(GameEnv):
    """Drop each piece where it is to go. There is no preview, hold or steering.

    Spaces:
        The observation is a dict of `board`, with row 0 on top, and `piece`, an index into
        "IOTSZJL". The action is rotation × width + column, for clockwise quarter turns and the
        piece's leftmost column. `info["action_mask"]` marks each distinct placement between the
        walls, and `info["losing_mask"]` those of them that lose at once. Any other action is played
        as the same shape pushed inside the wall, and sets `info["illegal_action"]`.

    Rewards:
        The lines cleared, undiscounted.

    Start:
        An empty board, or `options={"board": array, "piece": index}`. Each piece is drawn
        independently and uniformly.

    Ending:
        Terminates when a piece lands with a cell above the top row. The board stays as it was.

    Args:
        width: From 4 to 16.
        height: From 4 to 28.
        overflow: Whether that is tested "before" or "after" full rows are cleared.
        strict: Raise on a masked action.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 10}  # noqa: RUF012
    rules: Tetris
    packs_observations = True
    width, height, overflow = Fixed[int](), Fixed[int](), Fixed[str]()

    def __init__(
        self,
        width: int = 10,
        height: int = 20,
        overflow: str = "before",
        strict: bool = False,
        render_mode: str | None = None,
    ) -> None:
        game = rules.rules(width, height, overflow)
        self.width, self.height, self.overflow = int(game.width), game.height, overflow
        observations = boards.observation_space(self.width, self.height)
        super().__init__(game, observations, 4 * self.width, strict, render_mode)
        self.referee = Referee(game, Grid(game.width, game.height))
        self._masks: list[NDArray[np.int8]] = list(
            np.array(game.placements.legal[:, : self.n_actions])
        )
        self._colours = np.zeros((self.height, self.width), np.int8)
        self._lost: Landing | None = None

    @property
    def settings(self) -> dict[str, Any]:
        size = {"width": self.width, "height": self.height}
        return {**size, "overflow": self.overflow, **super().settings}

    @property
    def piece(self) -> int:
        """The piece to place."""
        return int(self._running()[self.width + PIECE])

    @property
    def lines(self) -> int:
        """The lines cleared in this game."""
        return int(self._running()[self.width + LINES])

    @property
    def pieces(self) -> int:
        """The pieces placed in this game."""
        return int(self._running()[self.width + PLACED])

    def landing(self, action: int) -> Landing:
        """What an action would do."""
        action = checks.whole("action", action, 0, self.n_actions - 1)
        rotation, left = placement(self.piece, action, self.width)
        bottom, full, loses = self._landing(self._state, action)
        upwards = np.argwhere(ROTATIONS[self.piece][rotation][::-1]).tolist()
        cells = [(left + x, bottom + y) for y, x in upwards]
        return Landing(cells, [y for y in range(self.height + 1) if full >> y & 1], bool(loses))

    def _mask(self) -> NDArray[np.int8]:
        return self._masks[int(self._state[self.width + PIECE])]

    def _begin(self, given: State, rng: np.random.Generator) -> None:
        super()._begin(given, rng)
        if self.piece < 0:
            self.rules.deal(self._state, rng.random())

    def _move(self, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        if self.render_mode is not None:
            self.foresee(action)
        return self._play(self._state, action, rng.random())

    def _look(self) -> tuple[Any, dict[str, Any]]:
        board, losing = np.empty(self._colours.shape, np.int8), np.empty(self.n_actions, np.int8)
        self._describe(self._state, board, losing)
        piece = self._state[self.width + PIECE]
        info = {"action_mask": self._masks[piece].copy(), "losing_mask": losing}
        return {"board": board, "piece": piece}, info

    def blank_state(self) -> State:
        return np.zeros(self.width + EXTRAS, np.int64)

    def _start_from(self, options: dict[str, Any]) -> State:
        if self._gives_state(options, "board", "piece"):
            return super()._start_from(options)
        shape = self.height, self.width
        board = checks.numbers("board", options.get("board", np.zeros(shape)), shape)
        if not np.isin(board, (0, 1)).all():
            raise ValueError("board must hold only 0s and 1s")
        columns = ((1 << np.arange(self.height)) @ board[::-1].astype(np.int64)).tolist()
        state = self._checked_state([*columns, options.get("piece", 0), 0, 0])
        if "piece" not in options:
            state[self.width + PIECE] = -1  # dealt once the generator has its seed
        return state

    def _checked_state(self, values: list[Any]) -> State:
        if len(values) != self.width + EXTRAS:
            raise ValueError(
                f"a state is {self.width} columns, the piece, the lines and the pieces placed, "
                f"not {len(values)} numbers"
            )
        *columns, piece, lines, pieces = values
        columns = [checks.whole("a column", bits, 0, 2**self.height - 1) for bits in columns]
        if full := int(np.bitwise_and.reduce(columns)):
            row = self.height - full.bit_length()
            raise ValueError(f"row {row} of the board is full, and so would have been cleared")
        counts = checks.whole("lines", lines, 0), checks.whole("pieces", pieces, 0)
        return np.array(
            [*columns, checks.whole("piece", piece, 0, N_PIECES - 1), *counts], np.int64
        )

    def colours(self) -> NDArray[np.int8]:
        """The board with 1 + the piece in each cell that a rendered step filled, or else 8."""
        board = self._look()[0]["board"]
        if self.last_action is None or not np.array_equal(board, self._colours > 0):
            self._colours, self._lost = board * np.int8(UNKNOWN), None
        return self._colours

    def foresee(self, action: int) -> None:
        landing = self.landing(action)
        upwards = np.pad(self.colours()[::-1], ((0, 4), (0, 0)))
        self._lost = landing if landing.loses else None
        if not landing.loses:
            for x, y in landing.cells:
                upwards[y, x] = 1 + self.piece
            self._colours = np.delete(upwards, landing.full_rows, axis=0)[: self.height][::-1]

    def _text(self) -> str:
        rows = [
            "|" + "".join(" ." if c == 0 else "[]" for c in row) + "|" for row in self.colours()
        ]
        doing = "game over" if self._lost else f"piece {PIECES[self.piece]}"
        return "\n".join([*rows, f"+{'--' * self.width}+", f"{doing}  lines {self.lines:,}\n"])

    def picture(self) -> Surface:
        from tdgym.envs.drawing import tetris

        colours = self.colours()
        lost = self._lost.cells if self._lost else None
        return tetris.draw(colours, self.piece, self.lines, self.pieces, lost)

    @cached_property
    def _play(self) -> Callable[..., tuple[float, bool]]:
        return jit.bind(Tetris.play, self.rules, self.blank_state(), 0, 0.0)

    @cached_property
    def _describe(self) -> Callable[..., None]:
        board = np.zeros(self._colours.shape, np.int8)
        return jit.bind(Referee.look, self.referee, self.blank_state(), board, board[0])

    @cached_property
    def _landing(self) -> Callable[..., tuple[int, int, int]]:
        return jit.bind(Referee.landing, self.referee, self.blank_state(), 0)
