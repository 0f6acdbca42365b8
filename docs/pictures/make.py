"""Draws the pictures in this folder: `python docs/pictures/make.py`."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame
from PIL import Image

from tdgym.envs.drawing import canvas
from tdgym.experiments.play.tetris import Table


def frame(name: str, state: object, action: int) -> np.ndarray:
    env = gym.make(name, render_mode="rgb_array")
    env.reset(seed=4, options={"state": state})
    env.step(action)
    return np.asarray(env.render())


top = frame("tdgym/MountainCar-v0", (0.0, 0.04), 2), frame("tdgym/PuddleWorld-v0", (0.6, 0.3), 3)
bottom = frame("tdgym/RandomWalk-v0", 640, 0), frame("tdgym/Baird-v0", 0, 0)
picture = Image.fromarray(np.vstack([np.hstack(top), np.hstack(bottom)]))
picture.thumbnail((1100, 1100), Image.Resampling.LANCZOS)
picture.save(Path(__file__).with_name("environments.png"), optimize=True)

table = Table(seed=2)
for key in [pygame.K_h, pygame.K_SPACE] * 40 + [pygame.K_LEFT, pygame.K_SPACE] * 2 + [pygame.K_h]:
    table.press(key)
picture = Image.fromarray(canvas.pixels(table.picture())).quantize()
picture.save(Path(__file__).with_name("tetris.png"), optimize=True)
