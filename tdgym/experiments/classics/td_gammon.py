"""TD-Gammon: how it grows with play, and from version to version."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.experiments.classics.checkpoints import trained
from tdgym.experiments.findings import Finding
from tdgym.experiments.presets import preset

VERSIONS = {"0.0": "0", "1.0": "1", "2.0": "2", "2.1": "2.1", "3.0": "3"}


def points(player: Any, opponent: Any, games: int, seed: int, progress: bool = False) -> Any:
    """The player's points in each game of a match."""
    env = gym.make("tdgym/Backgammon-v0", opponent=opponent, gammons=True)
    return player.evaluate(games, seed, env=env, workers=2, progress=progress).returns


def strength(runs: int = 3, seed: int = 0, games: int = 300_000, match: int = 2000) -> Finding:
    finding = Finding(f"TD-Gammon 0.0 as it learns: {runs} runs, and matches of {match:,} games")
    axes, stops = finding.panels[0], np.geomspace(games / 300, games, 11).round().astype(int)
    rivals = {
        "random": "random play",
        "td-gammon-0": "td-gammon-0",
        "td-gammon-best": "td-gammon-best",
    }
    wins = np.zeros((len(rivals), runs, len(stops)))
    for run in range(runs):
        net = preset("td-gammon-0").make(seed=seed + run + 1)  # seed 0 made the shipped net
        for k, stop in enumerate(stops):
            net.learn(episodes=stop - net.games)
            wins[:, run, k] = [100 * np.mean(points(net, r, match, seed + run) > 0) for r in rivals]
    for label, shares, marker in zip(rivals.values(), wins, "os^", strict=True):
        finding.line(axes, f"against {label}", stops, shares, marker=marker, markersize=4)
    finding.key("wins against td-gammon-0, %", wins[1, :, -1], 50, "the same recipe")
    finding.key("wins against td-gammon-best, %", wins[2, :, -1], None)
    axes.set(xlabel="games of self-play", ylabel="wins, %", xscale="log", ylim=(0, 102))
    axes.legend()
    return finding


def versions(
    runs: int = 1,
    seed: int = 0,
    scale: float = 1.0,
    match: int = 4000,
    checkpoints: Path | None = None,
) -> Finding:
    """`scale` shortens the training. The intervals are those of the matches, for these nets."""
    finding = Finding(
        "Each version of TD-Gammon against the one before, at its own depth of search"
    )
    results = []
    for run in range(runs):
        nets = []
        for name in (f"td-gammon-{version}" for version in VERSIONS.values()):
            net, games = preset(name).make(seed=seed + run), preset(name).budget["episodes"]
            nets.append(trained(net, int(scale * games), checkpoints, name))
        shown = checkpoints is not None
        results.append([points(new, old, match, seed + run, shown) for old, new in pairwise(nets)])

    axes, scores = finding.panels[0], np.concatenate(results, axis=1)
    names = [f"{new} against {old}" for old, new in pairwise(VERSIONS)]
    finding.points(axes, "points a game", names, scores.T)
    for name, each in zip(names, scores, strict=True):
        finding.key(f"points a game, {name}", each, None)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel("points a game, with a 95% interval")
    return finding
