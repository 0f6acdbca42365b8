"""Draws the pictures in this folder: `python docs/pictures/make.py`."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame
from PIL import Image

import tdgym
from tdgym.envs.drawing import canvas
from tdgym.experiments.play import backgammon, tetris


def frame(name: str, state: object, action: int) -> np.ndarray:
    env = gym.make(name, render_mode="rgb_array")
    env.reset(seed=4, options={"state": state})
    env.step(action)
    return np.asarray(env.render())


def save(pixels: np.ndarray, name: str) -> None:
    picture = Image.fromarray(pixels)
    picture.thumbnail((1100, 1100), Image.Resampling.LANCZOS)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(
        Path(__file__).with_name(name), optimize=True
    )


blocks = tetris.Table(seed=2)
for key in [pygame.K_h, pygame.K_SPACE] * 40 + [pygame.K_LEFT, pygame.K_SPACE] * 2 + [pygame.K_h]:
    blocks.press(key)
save(canvas.pixels(blocks.picture()), "tetris.png")

net = tdgym.pretrained("td-gammon-best")
table = backgammon.Table(net, seed=5)
for _ in range(5):
    if table.game.turn == backgammon.HUMAN:
        table.game.move(list(net.choose(table.game.start, table.game.roll).actions))
        table.press("Done")
    table.game.answer(net)
table.press("Hint")
save(canvas.pixels(table.picture()), "backgammon.png")

board = gym.make("tdgym/Backgammon-v0", render_mode="rgb_array")
board.reset(options={"position": table.game.start, "dice": table.game.roll})
top = frame("tdgym/MountainCar-v0", (0.0, 0.04), 2), frame("tdgym/RandomWalk-v0", 640, 0)
save(
    np.vstack([np.hstack(top), np.hstack([blocks.env.render(), board.render()])]),
    "environments.png",
)
