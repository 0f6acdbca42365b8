"""The environments' pictures. Only rendering imports this package, and so pygame."""

import os
from importlib import import_module

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

if not getattr(import_module("pygame"), "IS_CE", False):
    raise ImportError(
        "tdgym draws with pygame-ce, which plain pygame has overwritten. To mend it: "
        "pip uninstall -y pygame pygame-ce && pip install pygame-ce"
    )
