"""Films, which a notebook shows, and which are saved as GIFs."""

import io
import zlib
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray
from PIL import Image

from tdgym import checks, files, notebook
from tdgym.envs.drawing import canvas
from tdgym.experiments.watching import playing
from tdgym.experiments.watching.playing import Frames, Report

MAX_FRAMES, LAST_FRAME_MS = 3000, 1000
SCALE = 2 / 3  # of the pictures that are wider than `WIDE`
WIDE = 640


class Packed(NamedTuple):
    """A picture, compressed to spare memory."""

    size: tuple[int, int]
    data: bytes

    def opened(self) -> Image.Image:
        return Image.frombytes("RGB", self.size, zlib.decompress(self.data))


def _packed(pixels: NDArray[np.uint8]) -> Packed:
    height, width, _ = pixels.shape
    scale = min(1, max(SCALE, WIDE / width), WIDE / height)
    size = max(1, round(scale * width)), max(1, round(scale * height))
    small = pygame.transform.smoothscale(canvas.from_pixels(pixels), size)
    return Packed(size, zlib.compress(canvas.pixels(small).data, 1))


class Film:
    """Some pictures, so many a second.

    Attributes:
        notes: What happened, such as each episode's return.
    """

    def __init__(self, fps: float) -> None:
        self.fps = fps
        self._frames: list[Packed] = []
        self.notes: list[str] = []

    def shoot(self, frames: Frames, report: Report) -> None:
        """Add pictures, up to 3,000 in all."""
        for pixels in frames:
            if len(self) == MAX_FRAMES:
                report(f"stopped at the limit of {MAX_FRAMES:,} frames")
                break
            self._frames.append(_packed(pixels))

    def __len__(self) -> int:
        return len(self._frames)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as a GIF."""
        with files.replacing(checked_name(Path(path))) as file:
            file.write(self._gif())

    def _gif(self) -> bytes:
        # With one palette, each frame needs only the pixels that have changed.
        some = np.vstack([np.asarray(f.opened()) for f in self._frames[:: len(self) // 12 + 1]])
        palette = Image.fromarray(some).quantize(255, Image.Quantize.FASTOCTREE)
        frames = (
            f.opened().quantize(palette=palette, dither=Image.Dither.NONE) for f in self._frames
        )
        # A GIF counts in hundredths of a second, and browsers slow down fewer than two.
        delays = [max(20, round(1000 / self.fps, -1))] * (len(self) - 1) + [LAST_FRAME_MS]
        file = io.BytesIO()
        next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=delays, loop=0)
        return file.getvalue()

    def _repr_html_(self) -> str:
        return notebook.image(self._gif(), "gif")

    def __repr__(self) -> str:
        return f"<Film of {'; '.join([f'{len(self):,} frames', *self.notes[:3]])}>"


def film(agent: Any, episodes: int = 1, seed: int | None = 0, *, max_steps: int = 1000) -> Film:
    """Film an agent at play, as `evaluate` would play. A notebook shows the result.

    Args:
        agent: Any of tdgym's, on an environment that can draw. It is not disturbed.
        episodes: How many.
        seed: Fixes the environment's part in them.
        max_steps: Cut episodes short here.
    """
    made, limit = Film(playing.rate(agent)), checks.whole("max_steps", max_steps)
    note = made.notes.append
    made.shoot(playing.frames(agent, episodes, checks.seed(seed), limit, note), note)
    return made


def checked_name(path: Path) -> Path:
    if path.suffix.lower() != ".gif":
        raise ValueError(f"a film is a GIF, so its name must end in .gif, unlike {path}")
    return path
