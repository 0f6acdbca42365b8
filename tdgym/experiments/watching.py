"""Showing an agent at play, in a window or as a GIF."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tdgym import files
from tdgym.agents.evaluation import trials
from tdgym.agents.prediction import Prediction

GIF_WIDTH, MAX_FRAMES, LAST_FRAME_MS = 640, 3000, 1000

type Report = Callable[[str], None]


def play(agent: Any, episodes: int, seed: int, max_steps: int, report: Report) -> Iterator[None]:
    """Play in the agent's environment, as `evaluate` would, and yield at each new state."""
    choose = trials.by_predict(agent.predict, explore=isinstance(agent, Prediction))
    for number, (for_env, _) in enumerate(trials.episode_seeds(seed, episodes), 1):
        for so_far in trials.episode(agent.env, choose, for_env, max_steps):  # noqa: B007
            yield
        total, steps, terminated = so_far
        note = "" if terminated else ", cut short"
        report(f"episode {number}: return {total:g} in {steps:,} steps{note}")


def show(agent: Any, states: Iterator[None]) -> None:
    """Show an environment in `rgb_array` mode, to the end or until the window is closed."""
    from tdgym.envs.drawing import canvas
    from tdgym.envs.drawing.window import Window

    with ExitStack() as stack:
        window = None
        for _ in states:
            picture = canvas.from_pixels(agent.env.render())
            window = window or stack.enter_context(closing(Window("tdgym", picture.size)))
            window.show(picture, agent.env.metadata.get("render_fps", 30))
            if not window.is_open:
                break


def record(agent: Any, states: Iterator[None], path: Path, report: Report) -> None:
    """Film an environment in `rgb_array` mode. Ctrl-C keeps the film so far."""
    frames: list[Image.Image] = []
    try:
        for _ in states:
            if len(frames) == MAX_FRAMES:
                report(f"stopped at the limit of {MAX_FRAMES:,} frames")
                break
            frames.append(_frame(agent.env.render()))
    finally:
        if frames:
            # A GIF counts in hundredths of a second, and browsers slow down fewer than two.
            delay = max(20, round(1000 / agent.env.metadata.get("render_fps", 30), -1))
            delays = [delay] * (len(frames) - 1) + [LAST_FRAME_MS]
            with files.replacing(path) as file:
                first, *rest = frames
                first.save(file, "GIF", save_all=True, append_images=rest, duration=delays, loop=0)


def _frame(pixels: Any) -> Image.Image:
    image = Image.fromarray(np.asarray(pixels))
    image.thumbnail((GIF_WIDTH, GIF_WIDTH), Image.Resampling.BILINEAR)
    return image.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
