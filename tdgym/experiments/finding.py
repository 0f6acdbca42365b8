"""The agent that a name or a path on the command line stands for."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tdgym
from tdgym import checks
from tdgym.agents import description, layers
from tdgym.agents.pretrained import PRETRAINED
from tdgym.experiments.presets import PRESETS, TETRIS, Preset
from tdgym.experiments.runs import AGENT_FILE

Board = dict[str, int]  # any of Tetris's width and height


def board_for(env_id: str | None, board: Board) -> Board:
    if board and env_id != TETRIS:
        raise ValueError(f"--{next(iter(board))} is for Tetris, not for {env_id}")
    return board


def saved(path: Path, env: Any = None, render_mode: str | None = None) -> Any:
    """The agent in a file, or in a run's folder."""
    file = path / AGENT_FILE if path.expanduser().is_dir() else path
    if not file.expanduser().exists():
        hint = checks.nearest(str(path), [*PRETRAINED, *PRESETS]) or ": `tdgym train` writes one"
        raise FileNotFoundError(f"there is no saved agent at {file}{hint}")
    return tdgym.load(file, env, render_mode=render_mode)


def resumed(path: Path, preset: Preset) -> Any:
    """A saved agent that can go on learning under a preset."""
    agent = saved(path)
    if (learned_on := layers.task_id(agent.env)) != preset.env_id:
        raise ValueError(f"{path} learned on {learned_on}, not {preset.env_id}")
    if preset.env_id == TETRIS and type(agent).__name__ not in preset.agents:
        raise ValueError(f"{path} holds a {type(agent).__name__}, which this preset does not train")
    return agent


def find(
    source: str,
    env: str | None,
    render_mode: str | None,
    board: Board,
    report: Callable[[str], None],
) -> Any:
    """A saved agent, or else a pretrained one, or else a preset's, trained now."""
    if Path(source).exists() or source not in (*PRETRAINED, *PRESETS):
        agent = saved(Path(source), env, render_mode)
        if board_for(layers.task_id(agent.env), board):
            described = description.describe(agent.env)
            described["settings"] |= board
            agent = saved(Path(source), description.rebuild(described, None, render_mode))
        return agent
    if source in PRETRAINED:
        return tdgym.pretrained(source, render_mode=render_mode, **board)
    preset = PRESETS[source]
    agent = preset.make(env_arguments=board_for(preset.env_id, board))
    report(f"Training the preset {source} first.")
    with TemporaryDirectory() as folder:
        agent.learn(**preset.budget, progress=True).save(Path(folder, AGENT_FILE))
        return saved(Path(folder), env, render_mode)
