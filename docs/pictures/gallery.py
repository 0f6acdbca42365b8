"""Shrinks what `reproduce` and `compare` draw into gallery/: `python gallery.py PICTURE ...`."""

import sys
from pathlib import Path

from PIL import Image

for source in map(Path, sys.argv[1:]):
    picture = Image.open(source).convert("RGB")
    picture.thumbnail((1100, 1100), Image.Resampling.LANCZOS)
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(
        Path(__file__).with_name("gallery") / source.name, optimize=True
    )
