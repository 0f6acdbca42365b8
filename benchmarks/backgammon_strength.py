"""Cubeless money games of the shipped networks, and of linear afterstate values."""

from typing import Any

import gymnasium as gym
import numpy as np
from joblib import Parallel, delayed

import tdgym
from benchmarks.gnubg import gnubg, pubeval
from benchmarks.report import interval, table
from tdgym.agents import AfterstateTD, Evaluation, TDGammon
from tdgym.envs.backgammon import START, Position, legal_plays
from tdgym.envs.backgammon.board import points_won
from tdgym.envs.backgammon.rules import opening_roll
from tdgym.experiments.findings import mean_and_error
from tdgym.experiments.matches import wins
from tdgym.wrappers import AfterstateFeatures

SEED, PARTS = 2027, 4  # not used for training or tuning
RIVALS = {"pubeval": pubeval, "GNU Backgammon 0-ply": gnubg}
MATCHES = [
    ("td-gammon-0", 1, "pubeval", 10_000),
    ("td-gammon-best", 1, "pubeval", 10_000),
    ("td-gammon-best", 1, "GNU Backgammon 0-ply", 6000),
    ("td-gammon-best", 3, "GNU Backgammon 0-ply", 1200),
]


def luck(judge: TDGammon, at: Position, roll: Any) -> float:
    """How much better a roll is for the mover than the mean roll. Its own mean is therefore 0."""
    after = best.after if (best := judge.choose(at, roll, 1)) else at
    worth = points_won(after.board()) or -judge.chances(after.swapped(), 1).equity
    return worth - judge.chances(at, 2).equity


def play(name: str, plies: int, rival: str, games: int, part: int) -> list[tuple[int, float]]:
    """The network's points in each game, and against GNU Backgammon its luck with the dice."""
    net, rng, results = tdgym.pretrained(name), np.random.default_rng([SEED, part]), []
    for _ in range(games):
        (dice, ours), at, lucky = opening_roll(int(rng.integers(30))), START, 0.0
        roll: Any = dice[:2]
        while True:
            if ours:
                after = made.after if (made := net.choose(at, roll, plies)) else at
            else:
                after = RIVALS[rival](at, roll) if legal_plays(at, roll) else at
            if after.is_over:
                break
            at, ours, roll = after.swapped(), not ours, rng.integers(1, 7, 2).tolist()
            if rival != "pubeval":
                lucky += luck(net, at, roll) * (1 if ours else -1)
        results.append((points_won(after.board()) * (1 if ours else -1), lucky))
    return results


def per_game(points: Any) -> str:
    return "{:+.3f} ± {:.3f}".format(*mean_and_error(points))


def main() -> None:
    rows = []
    for name, plies, rival, games in MATCHES:
        jobs = (delayed(play)(name, plies, rival, games // PARTS, part) for part in range(PARTS))
        points, lucky = np.concatenate(Parallel(n_jobs=-1)(jobs)).T
        share, low, high = wins(Evaluation(points, points, points))
        won = f"{share:.1%} ± {50 * (high - low):.1f}"
        scored = per_game(points), per_game(points - lucky) if lucky.any() else ""
        rows.append([f"`{name}`, {plies}-ply", rival, f"{games:,}", won, *scored])
    header = ["Player", "Against", "Games", "Wins", "Points a game", "Less luck"]
    print(table(header, rows), flush=True)

    def linear(seed: int) -> float:
        agent = AfterstateTD(AfterstateFeatures(gym.make("tdgym/Backgammon-v0")), seed=seed)
        return 100 * agent.learn(episodes=3000).evaluate(1000, SEED).returns.mean()

    shares = [linear(seed) for seed in range(1, 11)]
    print(
        f"AfterstateTD wins {interval(shares)}% against random play; the worst, {min(shares):.1f}%."
    )
