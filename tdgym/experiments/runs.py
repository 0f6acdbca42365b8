"""A training run and the folder that holds its results."""

import signal
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tdgym import files
from tdgym.agents import Agent
from tdgym.agents.pacing import interrupt_held
from tdgym.agents.tetris.learner import BatchLearner
from tdgym.errors import DivergenceError
from tdgym.experiments.presets import Preset

AGENT_FILE = "agent.npz"
CHECKPOINT_SECONDS = 30


def log_file(agent: Agent | BatchLearner) -> str:
    return "curve.csv" if isinstance(agent, BatchLearner) else "monitor.csv"


def new_folder(out: Path | None, name: str, first_file: str) -> Path:
    """Claim a folder that no other run has: `out` if it is empty, or else a numbered one in it."""
    parent = Path("runs") if out is None else out.expanduser()
    if parent.is_file():
        raise NotADirectoryError(f"{parent} is a file, and a run needs a folder")
    parent.mkdir(parents=True, exist_ok=True)
    if out is not None and not any(parent.iterdir()):
        with suppress(FileExistsError):  # another run may have come first
            (parent / first_file).touch(exist_ok=False)
            return parent
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{name}-{number}").mkdir()
            break
    return folder


def train(agent: Agent | BatchLearner, budget: dict[str, Any], folder: Path) -> None:
    """Learn, keeping the agent and its log in a folder, also if it is interrupted or terminated."""
    saved_at = time.monotonic()

    def write_log() -> None:
        log = agent.curve if isinstance(agent, BatchLearner) else agent.history
        log.to_csv(folder / log_file(agent))

    def save() -> None:
        with interrupt_held(firmly=True):
            agent.save(folder / AGENT_FILE)
            write_log()

    def checkpoint(_: Any) -> None:
        nonlocal saved_at
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            save()
            saved_at = time.monotonic()

    if isinstance(agent, Agent):
        budget = {**budget, "every": 1_000_000 if "steps" in budget else 10_000}
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        try:
            agent.learn(**budget, progress=True, callback=checkpoint)
            save()
        except KeyboardInterrupt:
            save()
            raise
    except DivergenceError:
        write_log()
        raise
    finally:
        signal.signal(signal.SIGTERM, on_terminate)


def draw(agent: Agent | BatchLearner, preset: Preset, folder: Path) -> list[str]:
    """Write a preset's pictures, and return their names."""
    for name, plot in preset.pictures.items():
        with files.replacing(folder / name) as file:
            plot(agent).savefig(file, format="png")
    return list(preset.pictures)
