"""The picture of the random walk."""

import functools
import math

import numpy as np
import pygame

from tdgym.envs.drawing import canvas
from tdgym.envs.drawing.canvas import BLUE, GREY, INK, PALE, PAPER, Sketch, write
from tdgym.envs.random_walk import caption, middle, nearest

LEFT, RIGHT, LEVEL = 130, 830, 310
END_GAP, END_SIZE = 62, 68
MOST_BEADS = 35  # longer rows are drawn as a bar
IN_REACH = (176, 216, 242)


def across(n: int, place: int) -> float:
    """Where a place is in the picture."""
    if not 0 <= place < n:
        return LEFT - END_GAP if place < 0 else RIGHT + END_GAP
    return LEFT + (RIGHT - LEFT) * (place + 0.5) / n


def _row(sketch: Sketch, n: int, first: int, last: int, colour: canvas.Colour) -> None:
    """Draw some of the states."""
    spacing = (RIGHT - LEFT) / n
    if n <= MOST_BEADS:
        for place in range(first, last + 1):
            sketch.circle(colour, (across(n, place), LEVEL), min(0.38 * spacing, 20))
    else:
        sketch.box(colour, (LEFT + first * spacing, LEVEL - 13), ((last + 1 - first) * spacing, 26))


@functools.lru_cache(maxsize=4)
def _scenery(n: int) -> pygame.Surface:
    surface = canvas.blank()
    labelled = sorted({0, middle(n), n - 1})
    with Sketch(surface) as sketch:
        sketch.line(PALE, [(across(n, -1), LEVEL), (across(n, n), LEVEL)], 3)
        _row(sketch, n, 0, n - 1, PALE)
        for place, colour in ((-1, canvas.RED), (n, canvas.GREEN)):
            corner = across(n, place) - END_SIZE / 2, LEVEL - END_SIZE / 2
            sketch.box(colour, corner, (END_SIZE, END_SIZE), rounding=10)
        for x in (across(n, place) for place in labelled):
            sketch.line(GREY, [(x, LEVEL + 28), (x, LEVEL + 40)], 2)
        sketch.circle(IN_REACH, (380, 481), 10)
    for place, reward in ((-1, "-1"), (n, "+1")):
        write(surface, reward, 46, PAPER, center=(across(n, place), LEVEL + 2))
    for place in labelled:
        write(surface, f"{place + 1:,}", 30, GREY, midtop=(across(n, place), LEVEL + 48))
    write(surface, "start", 26, GREY, midtop=(across(n, middle(n)), LEVEL + 76))
    write(surface, "within one jump", 28, GREY, midleft=(400, 482))
    return surface


def draw(n: int, max_jump: int, place: int, previous: int) -> pygame.Surface:
    """The walker on its row, with the jump that brought it there."""
    surface = _scenery(n).copy()
    x, x_before = across(n, place), across(n, previous)
    inside = 0 <= place < n
    y = LEVEL if inside else LEVEL - END_SIZE / 2 - 15
    reach = nearest(place - max_jump, n), nearest(place + max_jump, n)
    left = min(x, x_before, across(n, reach[0])) - 30
    right = max(x, x_before, across(n, reach[1])) + 30

    with Sketch(surface, (left, LEVEL - 150, right - left, 175)) as sketch:
        if inside:
            _row(sketch, n, *reach, IN_REACH)
        if place != previous:
            height = min(40 + abs(x - x_before) / 2, 110)
            arc = [
                (
                    x_before + (x - x_before) * t,
                    LEVEL + (y - LEVEL) * t - height * math.sin(math.pi * t),
                )
                for t in np.linspace(0, 1, 30).tolist()
            ]
            sketch.line(GREY, arc, 2.5)
            sketch.circle(GREY, (x_before, LEVEL), 5)
        sketch.circle(PAPER, (x, y), 15)
        sketch.circle(BLUE, (x, y), 12.5)
    write(surface, caption(place, n), 48, INK, midtop=(canvas.WIDTH / 2, 70))
    return surface
