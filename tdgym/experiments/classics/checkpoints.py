"""Long training inside an experiment, which goes on where it stopped if it is run again."""

from functools import partial
from pathlib import Path
from typing import Any

import tdgym
from tdgym.agents import TDGammon
from tdgym.agents.saving.opening import checkpoint


def trained(learner: Any, budget: int, folder: Path | None, name: str) -> Any:
    """A Tetris learner after so many iterations, or a `TDGammon` after so many games.

    Args:
        learner: An untrained one.
        budget: How many.
        folder: Where to keep it as it learns, if anywhere.
        name: What sets it apart from the experiment's others that have its seed.
    """
    path = folder and folder / f"{name}-{learner.seed}.npz"
    if path and path.exists():
        learner = tdgym.load(path)
    options: Any = {"callback": partial(checkpoint, path=path), "progress": True} if path else {}
    if isinstance(learner, TDGammon):
        return learner.learn(episodes=budget - learner.games, **options)
    return learner.learn(iterations=budget - learner.iterations, **options)
