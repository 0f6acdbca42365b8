"""The picture of the mountain car."""

import functools
from typing import NamedTuple

import numpy as np
import pygame

from tdgym.envs.drawing import canvas
from tdgym.envs.drawing.canvas import GREY, INK, PALE, PAPER, Point, Sketch, write
from tdgym.envs.mountain_car import ACTIONS, altitude

LEFT, RIGHT, AXIS = 100, 870, 486
HORIZON, RISE = 290, 150
SKY, GRASS = (220, 236, 248), (198, 222, 186)
GAUGE_CENTRE, GAUGE_HALF = (480, 96), 110

# In the car's own frame: forwards from its middle, and up from the road.
BODY = [(-33, 9), (33, 9), (34, 19), (30, 23), (17, 25), (8, 37), (-17, 37), (-25, 25), (-34, 23)]
WINDOWS = [[(-3, 25), (12, 25), (6, 34), (-3, 34)], [(-20, 25), (-6, 25), (-6, 34), (-15, 34)]]
ARROW = [(-20, 3), (7, 3), (7, 9), (22, 0), (7, -9), (7, -3), (-20, -3)]
WHEEL_BASE, WHEEL_RADIUS = 20, 8


class Car(NamedTuple):
    """The settings, by which the scenery is kept."""

    force: float
    gravity: float
    goal_position: float
    goal_velocity: float
    min_position: float
    max_position: float
    max_speed: float


def place(car: Car, position: float) -> Point:
    """Where a position on the road is in the picture."""
    along = (position - car.min_position) / (car.max_position - car.min_position)
    return LEFT + (RIGHT - LEFT) * along, HORIZON - RISE * altitude(position)


@functools.lru_cache(maxsize=16)
def _scenery(car: Car) -> pygame.Surface:
    road, wall, end = functools.partial(place, car), car.min_position, car.max_position
    surface, length = canvas.blank(), end - wall
    surface.fill(SKY, (0, 0, canvas.WIDTH, AXIS))
    beyond = np.linspace(wall - 0.15 * length, end + 0.15 * length, 300)
    hills = [road(position) for position in beyond.tolist()]
    wall_x, wall_y = road(wall - 0.05 * length)
    goal_x, goal_y = road(car.goal_position)
    between = (n * 3 / 10 for n in range(-20, 21))
    ticks = [wall, *(tick for tick in between if wall + 0.15 < tick < end - 0.15), end]
    with Sketch(surface) as sketch:
        sketch.box(GREY, (wall_x - 6, wall_y - 62), (18, 90), rounding=3)
        sketch.polygon(GRASS, [*hills, (hills[-1][0], AXIS), (hills[0][0], AXIS)])
        sketch.line(INK, [(x, y + 2) for x, y in hills], 4)
        flag = [(goal_x, goal_y - 84), (goal_x + 46, goal_y - 69), (goal_x, goal_y - 54)]
        sketch.polygon(canvas.GREEN, flag)
        sketch.line(INK, [(goal_x, goal_y), (goal_x, goal_y - 85)], 3)
        sketch.line(GREY, [(0, AXIS), (canvas.WIDTH, AXIS)], 1.5)
        for tick in ticks:
            sketch.line(GREY, [(road(tick)[0], AXIS), (road(tick)[0], AXIS + 7)], 1.5)
        x, y = GAUGE_CENTRE
        sketch.box(PAPER, (x - 170, 20), (340, 104), rounding=12)
        sketch.box(PALE, (x - GAUGE_HALF, y - 6), (2 * GAUGE_HALF, 12), rounding=3)
    for tick in ticks:
        write(surface, f"{tick:g}", 26, GREY, midtop=(road(tick)[0], AXIS + 13))
    write(surface, "goal", 28, INK, midbottom=(goal_x + 16, goal_y - 92))
    write(surface, "position", 26, GREY, topleft=(road(-0.45)[0] - 36, AXIS + 32))
    write(surface, f"-{car.max_speed:g}", 20, GREY, midright=(x - GAUGE_HALF - 8, y + 1))
    write(surface, f"+{car.max_speed:g}", 20, GREY, midleft=(x + GAUGE_HALF + 8, y + 1))
    return surface


def draw(car: Car, position: float, velocity: float, action: int | None) -> pygame.Surface:
    """The car on its road, with the action that brought it there."""
    surface, road = _scenery(car).copy(), functools.partial(place, car)
    x, y = road(position)
    forwards = (pygame.Vector2(road(position + 0.04)) - road(position - 0.04)).normalize()
    # The wheels, not the middle, touch a curved road.
    foot = (pygame.Vector2(road(position + 0.04)) + road(position - 0.04)) / 2

    def on_car(ahead: float, up: float) -> Point:
        point = foot + ahead * forwards + up * forwards.rotate(-90)
        return point.x, point.y

    with Sketch(surface, (x - 72, y - 76, 144, 120)) as sketch:
        sketch.polygon(canvas.RED, [on_car(*point) for point in BODY])
        for window in WINDOWS:
            sketch.polygon(PAPER, [on_car(*point) for point in window])
        for axle in (-WHEEL_BASE, WHEEL_BASE):
            sketch.circle(INK, on_car(axle, WHEEL_RADIUS), WHEEL_RADIUS)
            sketch.circle(PALE, on_car(axle, WHEEL_RADIUS), 3)
        if action in (0, 2):
            sketch.polygon(canvas.BLUE, [on_car(a * (action - 1), 54 + up) for a, up in ARROW])
    with Sketch(surface, (x - 10, AXIS - 14, 20, 16)) as sketch:
        sketch.polygon(canvas.RED, [(x, AXIS), (x - 7, AXIS - 12), (x + 7, AXIS - 12)])

    middle, level = GAUGE_CENTRE
    reach = round(GAUGE_HALF * velocity / car.max_speed)
    surface.fill(canvas.RED, (min(middle, middle + reach), level - 6, abs(reach), 12))
    surface.fill(INK, (middle - 1, level - 10, 2, 20))
    arrived = position >= car.goal_position and velocity >= car.goal_velocity
    doing = "goal reached" if arrived else "start" if action is None else ACTIONS[action]
    write(surface, doing, 32, canvas.BLUE, midtop=(middle, 32))
    write(surface, f"velocity {velocity:+.3f}", 26, INK, topleft=(middle - 64, 62))
    return surface
