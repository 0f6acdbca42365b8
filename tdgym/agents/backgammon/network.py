"""The network that values a board for the side that has just moved.

Its outputs are the chances that this side wins, wins a gammon, wins a backgammon, loses a gammon
and loses a backgammon. Each includes the rarer ones. A network without gammons has only the first.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.backgammon import layers
from tdgym.agents.backgammon.layers import Dense, First, Inputs, Listed, Row, Units, padded
from tdgym.envs.backgammon.board import (
    MOVER,
    OFF,
    OPPONENT,
    ROOM,
    Board,
    copy_board,
    is_race,
    new_boards,
    points_won,
)
from tdgym.envs.backgammon.inputs import (
    AMOUNT,
    N_HANDMADE,
    N_RAW,
    OPPONENTS_TURN,
    UNIT,
    write_handmade,
)

WIN, WIN_GAMMON, WIN_BACKGAMMON, LOSE_GAMMON, LOSE_BACKGAMMON = range(5)

type Chances = NDArray[np.float32]


@jit.inline
def equity(chances: Chances) -> float:
    """The expected points."""
    wins = 2 * chances[WIN] + chances[WIN_GAMMON] + chances[WIN_BACKGAMMON]
    return float(wins - 1 - chances[LOSE_GAMMON] - chances[LOSE_BACKGAMMON])


@jit.inline
def flip(chances: Chances) -> None:
    """Make them the other side's."""
    chances[WIN] = 1 - chances[WIN]
    for won, lost in ((WIN_GAMMON, LOSE_GAMMON), (WIN_BACKGAMMON, LOSE_BACKGAMMON)):
        chances[won], chances[lost] = chances[lost], chances[won]


@jit.trusted
class Sight(NamedTuple):
    """A board, with its hand-made features and the first layer's sums for them."""

    board: Board
    handmade: NDArray[np.float32]
    sums: Row


class Phase(jit.Variables):
    near: int


@jit.trusted
class Network(NamedTuple):
    """The boards of one turn differ in few inputs, so it adds only those to the sums of `near`."""

    first: First
    rest: Dense
    outputs: Units
    inputs: Inputs
    empty: Sight
    near: Sight
    phases: Phase
    handmade: NDArray[np.float32]
    n_handmade: int
    n_phases: int
    gammons: int

    def phase(self, board: Board) -> int:
        return int(self.n_phases > 1 and is_race(board))

    @jit.apart
    def look_near(self, board: Board) -> None:
        """Get ready for boards that are a turn away from this one."""
        self.phases.near = self.phase(board)
        self.list_inputs(board, self.empty, self.phases.near, True)
        self.first.add(self.inputs, self.empty.sums, self.near.sums, False)
        copy_board(board, self.near.board)
        for i in range(self.n_handmade):
            self.near.handmade[i] = self.handmade[i]

    @jit.apart
    def value(self, board: Board, afresh: bool) -> float:
        """The equity, leaving the chances in `outputs.y[0]`. Unless `afresh`, `look_near` first."""
        chances, points = self.outputs.y[0], points_won(board)
        if points:
            for outcome in range(5):
                chances[outcome] = outcome < (points if self.gammons else 1)
            return equity(chances)
        phase = self.phase(board)
        afresh |= phase != self.phases.near
        sight = self.empty if afresh else self.near
        self.list_inputs(board, sight, phase, afresh)
        self.first.add(self.inputs, sight.sums, sight.sums, True)
        self.rest.forward(phase)
        if board[OPPONENT, OFF]:
            chances[WIN_GAMMON] = chances[WIN_BACKGAMMON] = 0
        if board[MOVER, OFF]:
            chances[LOSE_GAMMON] = chances[LOSE_BACKGAMMON] = 0
        return equity(chances)

    @jit.apart
    def learn(self, board: Board, target: Chances, alpha: float) -> None:
        """w += α (target − y) · ∇y, for a board that has just been valued afresh."""
        for outcome in range(5):
            self.outputs.blame[0, outcome] = alpha * (target[outcome] - self.outputs.y[0, outcome])
        self.rest.learn(self.phase(board))
        self.first.learn(self.inputs)

    def list_inputs(self, board: Board, seen: Sight, phase: int, afresh: bool) -> None:
        """List how a board's inputs differ from those of one already seen."""
        rows = self.inputs.rows
        amounts = self.inputs.amounts
        top = phase * (N_RAW + self.n_handmade)
        rows[0], amounts[0] = top + OPPONENTS_TURN, 1  # always 1, and so the bias
        n, changed = np.uint64(afresh), 0
        for part in range(4):
            side, at = part // 2, part % 2 * jit.LANES
            differs = jit.load(board, side, at) != jit.load(seen.board, side, at)
            changed |= jit.which(differs) << (part * jit.LANES)
        while changed:
            bit = np.uint64(jit.lowest_one(changed))
            changed &= changed - 1
            row, place = bit // np.uint64(ROOM), bit % np.uint64(ROOM)
            was, now = seen.board[row, place], board[row, place]
            for checker in range(min(was, now), max(was, now)):
                amount = AMOUNT[row, place, np.uint64(checker)]
                rows[n] = top + UNIT[row, place, np.uint64(checker)]
                amounts[n] = amount if now > was else -amount
                n += np.uint64(1)
        if self.n_handmade:
            write_handmade(board, self.handmade)
            for i in range(self.n_handmade):
                rows[n], amounts[n] = top + N_RAW + i, self.handmade[i] - seen.handmade[i]
                n += np.uint64(amounts[n] != 0)
        self.inputs.listed.n = n  # type: ignore[assignment]


@dataclass(frozen=True)
class Design:
    """The shape of a network. `TDGammon` describes each field."""

    hidden: tuple[int, ...]
    handmade: bool
    gammons: bool
    race_net: bool

    @property
    def sizes(self) -> tuple[int, ...]:
        return N_RAW + N_HANDMADE * self.handmade, *self.hidden, 5 if self.gammons else 1

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each array of weights, with a first axis for the phase."""
        phases, (inputs, *widths) = 1 + self.race_net, self.sizes
        shapes: dict[str, tuple[int, ...]] = {"w1": (phases, inputs, widths[0])}
        for number, (below, units) in enumerate(pairwise(widths), 2):
            shapes |= {f"w{number}": (phases, units, below), f"b{number}": (phases, units)}
        return shapes

    def new_store(self) -> NDArray[np.float32]:
        """Room for all the weights, padded."""
        size = sum(np.prod(shape[:-1]) * padded(shape[-1]) for shape in self.shapes.values())
        return jit.aligned((int(size),), np.float32)

    def arrays(self, store: NDArray[np.float32], padding: bool = False) -> dict[str, NDArray[Any]]:
        """Views of a store's weights."""
        views, start = {}, 0
        for name, (*outer, width) in self.shapes.items():
            end = start + int(np.prod(outer)) * padded(width)
            view = store[start:end].reshape(*outer, padded(width))
            views[name], start = view if padding else np.asarray(view[..., :width]), end
        return views

    def randomise(self, store: NDArray[np.float32], rng: np.random.Generator) -> None:
        for name, array in self.arrays(store).items():
            if name.startswith("w"):
                active = 40 if name == "w1" else array.shape[-1]
                array[:] = rng.normal(0, 1 / np.sqrt(active), array.shape)
        self.arrays(store)[f"w{len(self.hidden) + 1}"][:] *= 0.1

    def network(self, store: NDArray[np.float32]) -> Network:
        """A network on a store of weights, with working space of its own."""
        flat = {k: v.reshape(-1, v.shape[-1]) for k, v in self.arrays(store, padding=True).items()}
        inputs, *widths = self.sizes
        units = [layers.new_units(n) for n in widths]
        above: Any = layers.Top()
        for i in range(len(widths) - 1, 0, -1):
            w, bias = flat[f"w{i + 1}"], flat[f"b{i + 1}"]
            above = Dense(w, bias, units[i - 1], units[i], jit.Static(widths[i]), above)

        def sight() -> Sight:
            sums = jit.aligned((1, padded(widths[0])), np.float32)
            return Sight(new_boards(), np.zeros(N_HANDMADE, np.float32), sums)

        listed = Inputs(np.zeros(inputs, np.int64), np.zeros(inputs, np.float32), Listed())
        counts = map(jit.Static, (inputs - N_RAW, 1 + self.race_net, self.gammons))
        parts = First(flat["w1"], units[0]), above, units[-1], listed, sight(), sight(), Phase()
        return Network(*parts, np.zeros(N_HANDMADE, np.float32), *counts)
