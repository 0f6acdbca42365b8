"""Shrinks the pictures of a command's folder into the gallery: `python gallery.py FOLDER`."""

import sys
from pathlib import Path

from PIL import Image

for source in Path(sys.argv[1]).glob("*.png"):
    picture = Image.open(source).convert("RGB")
    picture.thumbnail((1100, 1100), Image.Resampling.LANCZOS)
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(
        Path(__file__).with_name("gallery") / source.name, optimize=True
    )
