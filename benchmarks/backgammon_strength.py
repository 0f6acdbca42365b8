"""Cubeless money games of the shipped networks, and of linear afterstate values."""

from typing import Any

import gymnasium as gym
import numpy as np
from joblib import Parallel, delayed

import tdgym
from benchmarks.gnubg import gnubg, pubeval
from benchmarks.report import interval, table
from tdgym.agents import AfterstateTD, Evaluation
from tdgym.envs.backgammon import START, legal_plays
from tdgym.envs.backgammon.board import points_won
from tdgym.envs.backgammon.rules import opening_roll
from tdgym.experiments.matches import wins
from tdgym.wrappers import AfterstateFeatures

SEED, PARTS = 2027, 4  # not used for training or tuning
RIVALS = {"pubeval": pubeval, "GNU Backgammon 0-ply": gnubg}
MATCHES = [
    ("td-gammon-0", 1, "pubeval", 20_000),
    ("td-gammon-best", 1, "pubeval", 20_000),
    ("td-gammon-best", 1, "GNU Backgammon 0-ply", 60_000),
    ("td-gammon-best", 3, "GNU Backgammon 0-ply", 6_000),
]


def play(name: str, plies: int, rival: str, games: int, part: int) -> list[int]:
    """The network's points in each game."""
    net, rng, results = tdgym.pretrained(name), np.random.default_rng([SEED, part]), []
    for _ in range(games):
        (dice, ours), at = opening_roll(int(rng.integers(30))), START
        roll: Any = dice[:2]
        while not at.is_over:
            if ours:
                after = made.after if (made := net.choose(at, roll, plies)) else at
            else:
                after = RIVALS[rival](at, roll) if legal_plays(at, roll) else at
            at, ours, roll = after.swapped(), not ours, rng.integers(1, 7, 2).tolist()
        results.append(points_won(after.board()) * (-1 if ours else 1))
    return results


def main() -> None:
    rows = []
    for name, plies, rival, games in MATCHES:
        jobs = (delayed(play)(name, plies, rival, games // PARTS, part) for part in range(PARTS))
        points = np.concatenate(Parallel(n_jobs=-1)(jobs))
        share, low, high = wins(Evaluation(points, points, points))
        won = f"{share:.1%} ± {50 * (high - low):.1f}"
        scored = f"{points.mean():+.3f} ± {1.96 * points.std() / np.sqrt(games):.3f}"
        rows.append([f"`{name}`, {plies}-ply", rival, f"{games:,}", won, scored])
    print(table(["Player", "Against", "Games", "Wins", "Points a game"], rows), flush=True)

    def linear(seed: int) -> float:
        agent = AfterstateTD(AfterstateFeatures(gym.make("tdgym/Backgammon-v0")), seed=seed)
        return 100 * agent.learn(episodes=3000).evaluate(1000, SEED).returns.mean()

    shares = [linear(seed) for seed in range(1, 11)]
    print(
        f"AfterstateTD wins {interval(shares)}% against random play; the worst, {min(shares):.1f}%."
    )
