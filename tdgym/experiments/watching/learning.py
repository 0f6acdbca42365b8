"""The pictures of an agent as it learns: its task, and beside it what it has learned."""

import copy
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from tdgym.envs.drawing import canvas  # isort: skip  # before pygame, whose greeting it hides
import numpy as np
import pygame

from tdgym import waiting
from tdgym.agents import Agent, TDGammon
from tdgym.agents.learning.pacing import Pace
from tdgym.envs.drawing.canvas import BLUE, GREY, INK, write
from tdgym.experiments import matches
from tdgym.experiments.presets import Preset
from tdgym.experiments.watching import playing, scenes
from tdgym.experiments.watching.chart import Chart, around
from tdgym.experiments.watching.playing import Frames

FPS, SIZE = 30, (1280, 600)
TASK, UNDER = pygame.Rect(0, 44, 640, 360), pygame.Rect(0, 400, 640, 200)
BESIDE = pygame.Rect(640, 0, 640, 600)

# By turns, so many frames show a step each, and so many skip on to the next share of the budget.
SLOW, SKIPPING, SHARES = 90, 30, 4.0 ** np.arange(-5, 1)


def frames(agent: Any, preset: Preset) -> Frames:
    """Up to the end of its budget. It learns just as `learn` would have it in one call."""
    if isinstance(agent, Agent):
        return _by_steps(agent, preset)
    if isinstance(agent, TDGammon):
        return _by_games(agent, preset.budget | {"every": 1000}, partial(_wins, matches.Strength()))
    return _by_games(agent, preset.budget, _scores)


def _by_steps(agent: Agent, preset: Preset) -> Frames:
    ((unit, amount),) = preset.budget.items()
    agent.env.unwrapped.render_mode = "rgb_array"
    scene, pace = scenes.SCENES[preset.scene](agent), Pace()
    curve = scenes.Returns(agent) if preset.scene == "cost-to-go" else None

    def done() -> int:
        return agent.steps if unit == "steps" else len(agent.history)

    def picture(skipping: bool) -> Any:
        so_far = f"{agent.steps:,} steps, {len(agent.history):,} episodes"
        task = TASK if curve else TASK.move_to(centery=SIZE[1] // 2)
        surface = _sheet(agent, so_far + ", skipping ahead" * skipping, agent.env.render(), task)
        scene.draw(surface, BESIDE)
        if curve:
            curve.draw(surface, UNDER)
        return canvas.pixels(surface)

    for goal in np.ceil(amount * SHARES).astype(int).tolist():
        for _ in range(SLOW):
            if done() < amount:
                agent.learn(1)
                yield picture(False)
        stride = (goal - done()) // SKIPPING + 1
        while done() < goal:
            more, started = min(stride, pace.steps, goal - done()), time.monotonic()
            agent.learn(**{unit: more})  # type: ignore[arg-type]
            pace.adjust(more, 5 * (time.monotonic() - started))  # a burst is too long for a frame
            yield picture(True)


class Progress(NamedTuple):
    """A game player as it was at some time, and its curve up to then."""

    player: Any
    so_far: str
    title: str
    limits: dict[str, tuple[float, float]]
    x: Any
    y: Any


def _wins(strength: matches.Strength, net: TDGammon) -> Progress:
    if net.games:
        strength.test(net)
    x, y = strength.table().T[:2]
    so_far, title = f"{net.games:,} games", f"Wins against {matches.YARDSTICK}"
    limits = {"games of self-play": around([0, 1000, *x[-1:]]), "%": (0, 100)}
    return Progress(copy.deepcopy(net), so_far, title, limits, x, 100 * y)


def _scores(learner: Any) -> Progress:
    x, y = np.arange(learner.iterations) + 1, learner.curve.means
    so_far, title = f"{len(x):,} iterations", "Scores in test games"
    limits = {"iteration": around([0, 5, len(x)]), "lines": around([0, *y])}
    return Progress(copy.deepcopy(learner), so_far, title, limits, x, y)


def _by_games(agent: Any, options: dict[str, int], measure: Callable[[Any], Progress]) -> Frames:
    """It learns on another thread, while its latest weights play a game."""
    latest, stop = measure(agent), threading.Event()  # all that this thread looks at

    def note(_: Any) -> bool:
        nonlocal latest
        latest = measure(agent)
        return not stop.is_set()

    def games() -> Frames:
        for seed in count():
            player = latest.player
            for frame in playing.frames(player, 1, seed, 150, lambda text: None):
                yield from [frame] * max(1, round(FPS / 2 / playing.rate(player)))

    def picture(task: Any) -> Any:
        now = latest
        surface = _sheet(agent, now.so_far, task, TASK.move_to(centery=SIZE[1] // 2))
        Chart(surface, BESIDE, now.title, **now.limits).line(now.x, now.y, BLUE, 3)
        return canvas.pixels(surface)

    shown = games()
    yield picture(next(shown))
    learning = waiting.begun(lambda: agent.learn(**options, callback=note))
    try:
        for task in shown:
            ended = bool(wait([learning], 0.5 / FPS).done)  # so that a film keeps to real time
            yield picture(task)
            if ended:
                learning.result()
                break
    finally:
        stop.set()


def _sheet(agent: Any, so_far: str, task: Any, room: pygame.Rect) -> pygame.Surface:
    surface, picture = canvas.blank(SIZE), canvas.from_pixels(task)
    place = picture.get_rect().fit(room)
    surface.blit(pygame.transform.smoothscale(picture, place.size), place)
    write(surface, type(agent).__name__, 30, INK, bottomleft=(16, 34))
    write(surface, so_far, 26, GREY, bottomright=(room.right - 16, 33))
    return surface
