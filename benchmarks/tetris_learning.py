"""What each Tetris preset learns on the 22 features and 10×20, over several seeds."""

import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import interval, rounded, table
from benchmarks.tetris import SEED
from tdgym.experiments.presets import PRESETS

SEEDS, GAMES = range(1, 6), 100
RUNS = {
    "λ-policy iteration": ("tetris-lambda-pi", {}),
    "natural gradient": ("tetris-natural-gradient", {}),
    "linear program": ("tetris-linear-program", {}),
    "the same with `slack=0`, 1,000 boards": (
        "tetris-linear-program",
        {"slack": 0, "states": 1000},
    ),
    "`AfterstateTD`": ("tetris-td", {}),
    "cross-entropy": ("tetris-cross-entropy", {}),
}
PICTURE = Path(__file__).parent.parent / "docs/pictures/tetris-learning.png"


def main() -> None:
    figure, rows = Figure(figsize=(10, 3), dpi=100, layout="constrained"), []
    panels = iter(figure.subplots(1, 4, sharey=True))
    for name, (preset, settings) in RUNS.items():
        started, agents = time.monotonic(), []
        for seed in SEEDS:
            agents.append(
                PRESETS[preset].make(seed=seed, **settings).learn(**PRESETS[preset].budget)
            )
        seconds = (time.monotonic() - started) / len(SEEDS)
        means = [
            agent.evaluate(GAMES, SEED + agent.seed, workers=2).returns.mean() for agent in agents
        ]
        rows.append(
            [name, interval(means), ", ".join(map(rounded, sorted(means))), f"{seconds:.0f}"]
        )
        if hasattr(agents[0], "curve") and not settings:
            axes = next(panels)
            for agent in agents:
                axes.plot(
                    np.arange(agent.iterations) + 1,
                    agent.curve.means.clip(1),
                    color="#0072b2",
                    lw=0.8,
                )
            axes.set(title=name, xlabel="iteration", yscale="log")
            axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("lines, mean of 30 games")
    figure.savefig(PICTURE)
    print(table(["Learner", "Lines", f"Each seed, over {GAMES} games", "Seconds"], rows))
