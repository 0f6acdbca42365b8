"""Shrinks what `reproduce` and `compare` draw into gallery/: `python gallery.py PICTURE ...`."""

import sys
from pathlib import Path

from PIL import Image

HERE = Path(__file__).parent


def shrink(picture: Image.Image, path: Path, method: Image.Quantize, side: int = 1100) -> None:
    picture = picture.convert("RGB")
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    picture.quantize(128, method).save(path, optimize=True)


if __name__ == "__main__":
    for source in map(Path, sys.argv[1:]):
        shrink(Image.open(source), HERE / "gallery" / source.name, Image.Quantize.FASTOCTREE)
