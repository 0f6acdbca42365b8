"""The picture of Tetris."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

from tdgym.envs.drawing import canvas
from tdgym.envs.drawing.canvas import GREY, HEIGHT, INK, PALE, WIDTH, Colour, Sketch, write
from tdgym.envs.tetris.pieces import PIECES, ROTATIONS

# For I, O, T, S, Z, J and L, from Okabe and Ito's palette, and then for a cell of unknown origin.
COLOURS: list[Colour] = [
    (86, 180, 233),
    (240, 228, 66),
    (204, 121, 167),
    (0, 158, 115),
    (213, 94, 0),
    (40, 120, 220),
    (230, 159, 0),
    (140, 150, 165),
]
WELL, LINES, ALARM = (28, 34, 46), (42, 50, 65), (200, 30, 45)
SKY = 4  # the rows above the board, where a losing piece sticks out
MARGIN, PANEL = 14, 36

type Cells = Iterable[Sequence[int]]  # as (column, row), counting rows from 0 at the floor


class Layout:
    """Where a board's cells go."""

    def __init__(self, height: int, width: int) -> None:
        self.side = min((HEIGHT - 2 * MARGIN) // (height + SKY), 420 // width, 44)
        self.well = pygame.Rect(0, 0, width * self.side, height * self.side)
        self.well.midbottom = WIDTH // 2, (HEIGHT + (height + SKY) * self.side) // 2

    def cell(self, column: int, row: int) -> pygame.Rect:
        corner = self.well.left + column * self.side, self.well.bottom - (row + 1) * self.side
        return pygame.Rect(corner, (self.side, self.side))

    def fill(self, surface: pygame.Surface, cells: Cells, colour: Colour) -> None:
        surface.fblits([(_block(colour, self.side), self.cell(*cell)) for cell in cells])

    def outline(self, surface: pygame.Surface, cells: Cells, colour: Colour) -> None:
        for cell in cells:
            pygame.draw.rect(surface, colour, self.cell(*cell).inflate(-2, -2), 2, 3)


@functools.lru_cache(maxsize=64)
def _block(colour: Colour, side: int) -> pygame.Surface:
    surface, edge = pygame.Surface((side, side), pygame.SRCALPHA), side / 8
    shade: Any = pygame.Color(colour).lerp("black", 0.22)
    surface.fill((*shade[:3], 0))
    with Sketch(surface) as sketch:
        sketch.box(shade, (0.5, 0.5), (side - 1, side - 1), side // 7)
        sketch.box(colour, (edge, edge), (side - 2 * edge, side - 2 * edge), side // 12)
    return surface


@functools.lru_cache(maxsize=4)
def _scenery(height: int, width: int) -> pygame.Surface:
    surface, layout = canvas.blank(), Layout(height, width)
    surface.fill(WELL, layout.well.inflate(8, 4).move(0, 2))
    for column, row in np.ndindex(width, height):
        pygame.draw.rect(surface, LINES, layout.cell(column, row).inflate(-2, -2), 1)
    return surface


def draw(
    colours: NDArray[np.int8], piece: int, lines: int, pieces: int, lost: Cells | None = None
) -> pygame.Surface:
    """The board with the score on its right, and on its left the piece to place.

    Args:
        colours: 0 for an empty cell, or else 1 + its place in `COLOURS`. Row 0 is on top.
        lost: The cells of the piece, if it has ended the game.
    """
    surface, layout = _scenery(*colours.shape).copy(), Layout(*colours.shape)
    for number, colour in enumerate(COLOURS, 1):
        layout.fill(surface, np.argwhere(number == colours[::-1].T).tolist(), colour)

    left, right, top = layout.well.left - PANEL, layout.well.right + PANEL, 150
    for label, count, y in (("lines", lines, top), ("pieces", pieces, top + 100)):
        write(surface, label, 28, GREY, topleft=(right, y))
        write(surface, f"{count:,}", 52 if count < 10**8 else 40, INK, topleft=(right, y + 28))
    if lost is not None:
        layout.fill(surface, lost, COLOURS[piece])
        layout.outline(surface, lost, ALARM)
        write(surface, "game over", 44, ALARM, topleft=(right, top + 210))

    tray, shape, side = pygame.Rect(left - 136, top + 30, 136, 88), ROTATIONS[piece][0], 28
    write(surface, f"piece {PIECES[piece]}", 28, GREY, topleft=(tray.left, top))
    pygame.draw.rect(surface, PALE, tray, border_radius=8)
    for offset in np.argwhere(shape.T) - np.divide(shape.T.shape, 2):
        surface.blit(_block(COLOURS[piece], side), tuple(tray.center + side * offset))
    return surface
