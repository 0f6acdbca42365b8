"""Smooth shapes and text on a pygame surface, which needs no display."""

import functools
import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray

SIZE = WIDTH, HEIGHT = 960, 540
FINENESS = 4

type Colour = tuple[int, int, int]
type Point = tuple[float, float]

# The accents are from Okabe and Ito's palette, which colour-blind viewers can tell apart.
PAPER, INK, GREY, PALE = (250, 250, 247), (33, 41, 54), (104, 114, 128), (214, 219, 226)
BLUE, RED, GREEN = (0, 114, 178), (213, 94, 0), (0, 158, 115)


class Sketch:
    """A patch of the picture, drawn large and then shrunk to smooth its edges.

    Points are in the picture's own pixels.
    """

    def __init__(self, under: pygame.Surface, area: Any = (0, 0, *SIZE)) -> None:
        self._under = under
        self._area = pygame.Rect(area).clip(under.get_rect())
        self._large = pygame.transform.scale_by(under.subsurface(self._area), FINENESS)

    def __enter__(self) -> Sketch:
        return self

    def __exit__(self, *error: object) -> None:
        self._under.blit(pygame.transform.smoothscale(self._large, self._area.size), self._area)

    def _at(self, point: Point) -> Point:
        return (point[0] - self._area.x) * FINENESS, (point[1] - self._area.y) * FINENESS

    def polygon(self, colour: Colour, points: Iterable[Point]) -> None:
        pygame.draw.polygon(self._large, colour, [self._at(point) for point in points])

    def circle(self, colour: Colour, centre: Point, radius: float) -> None:
        pygame.draw.circle(self._large, colour, self._at(centre), radius * FINENESS)

    def box(self, colour: Colour, corner: Point, size: Point, rounding: int = 0) -> None:
        rectangle = self._at(corner), (size[0] * FINENESS, size[1] * FINENESS)
        pygame.draw.rect(self._large, colour, rectangle, border_radius=rounding * FINENESS)

    def line(self, colour: Colour, points: Iterable[Point], width: float) -> None:
        """A line of even width with round ends, which pygame's own thick lines lack."""
        corners = [pygame.Vector2(point) for point in points]
        for start, end in pairwise(corners):
            side = (end - start).rotate(90)
            if side:
                side.scale_to_length(width / 2)
                edges = start + side, end + side, end - side, start - side
                self.polygon(colour, [(edge.x, edge.y) for edge in edges])
        for corner in corners:
            self.circle(colour, (corner.x, corner.y), width / 2)

    def arrow(self, colour: Colour, points: list[Point], width: float) -> None:
        """A line that ends in an arrowhead."""
        tip, length = pygame.Vector2(points[-1]), 5 * width + 2
        shaft = [point for point in points[:-1] if tip.distance_to(point) > length]
        back = (pygame.Vector2(shaft[-1]) - tip).normalize() * length
        neck, wing = tip + back, back.rotate(90) * 0.4
        self.line(colour, [*shaft, (neck.x, neck.y)], width)
        self.polygon(colour, [(p.x, p.y) for p in (tip, neck + wing, neck - wing)])


def blank(size: tuple[int, int] = SIZE) -> pygame.Surface:
    surface = pygame.Surface(size, depth=32)
    surface.fill(PAPER)
    return surface


def write(
    surface: pygame.Surface,
    text: str,
    size: int,
    colour: Colour,
    room: int = WIDTH,
    **anchor: Point,
) -> None:
    """Write text, shrunk to any `room`, and placed by a Rect's point, such as `midtop=(x, y)`."""
    image = lettering(text, size, colour)
    if image.width > room:
        image = pygame.transform.smoothscale_by(image, room / image.width)
    surface.blit(image, image.get_rect(**anchor))


@functools.lru_cache(maxsize=256)
def lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    # Fonts are not kept: other environments call pygame.quit(), which invalidates them.
    pygame.font.init()
    large = pygame.font.Font(None, size * FINENESS).render(text, True, colour)
    return pygame.transform.smoothscale_by(large, 1 / FINENESS)  # small type is spaced unevenly


def mosaic(pictures: list[pygame.Surface]) -> pygame.Surface:
    """Some pictures, shrunk into a square grid."""
    surface, side = blank(), math.isqrt(len(pictures) - 1) + 1
    width, height = WIDTH // side, HEIGHT // side
    for i, picture in enumerate(pictures):
        corner = width * (i % side), height * (i // side)
        surface.blit(pygame.transform.smoothscale(picture, (width, height)), corner)
    return surface


def pixels(surface: pygame.Surface) -> NDArray[np.uint8]:
    """The picture as an array of shape (height, width, 3)."""
    array = np.zeros((surface.height, surface.width, 3), np.uint8)
    from_pixels(array).blit(surface)  # three times as fast as pygame's `tobytes`
    return array


def from_pixels(array: NDArray[np.uint8]) -> pygame.Surface:
    """Undo `pixels`. The surface may share the array's memory."""
    return pygame.image.frombuffer(np.ascontiguousarray(array).data, array.shape[1::-1], "RGB")


def as_surface(picture: Any) -> pygame.Surface:
    """What a task has drawn."""
    if isinstance(picture, pygame.Surface):
        return picture
    rgb = np.asarray(picture)
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8:
        raise ValueError(
            "draw must return a pygame Surface, or uint8 of shape (height, width, 3), not "
            f"{rgb.dtype} of shape {rgb.shape}"
        )
    return from_pixels(rgb)
