"""Cubeless money games of the shipped networks, and of linear afterstate values."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from joblib import Parallel, delayed

import tdgym
from benchmarks import gnubg, sage
from benchmarks.report import interval, table
from tdgym.agents import AfterstateTD, Evaluation, TDGammon
from tdgym.envs.backgammon import START, Position, legal_plays
from tdgym.envs.backgammon.board import points_won
from tdgym.envs.backgammon.rules import opening_roll
from tdgym.experiments.findings import mean_and_error
from tdgym.experiments.matches import wins
from tdgym.wrappers import AfterstateFeatures

SEED, PARTS = 2027, 4  # not used for training or tuning
RIVALS = {
    "GNU Backgammon's 0-ply": gnubg.player,
    "bgsage's 1-ply": sage.player,
    "GNU Backgammon's 2-ply": partial(gnubg.player, 2),
}
GNU, SAGE, GNU_DEEP = RIVALS
MATCHES = [  # the network, its plies, the rival and the games
    ("td-gammon-best", 1, GNU, 6000),
    ("td-gammon-best", 1, SAGE, 6000),
    ("td-gammon-best", 3, GNU_DEEP, 2400),
    ("td-gammon-0", 1, GNU, 6000),
]


def luck(judge: TDGammon, at: Position, roll: Any) -> float:
    """How much better a roll is for the mover than the mean roll. Its own mean is therefore 0."""
    after = best.after if (best := judge.choose(at, roll, 1)) else at
    worth = points_won(after.board()) or -judge.chances(after.swapped(), 1).equity
    return worth - judge.chances(at, 2).equity


def game(net: TDGammon, rival: Any, judge: TDGammon, rng: np.random.Generator) -> tuple[int, float]:
    """The network's points, and its luck with the dice."""
    (dice, ours), at, lucky = opening_roll(int(rng.integers(30))), START, 0.0
    roll: Any = dice[:2]
    while True:
        if ours:
            after = made.after if (made := net.choose(at, roll)) else at
        else:
            after = rival(at, roll) if legal_plays(at, roll) else at
        if after.is_over:
            return points_won(after.board()) * (1 if ours else -1), lucky
        at, ours, roll = after.swapped(), not ours, rng.integers(1, 7, 2).tolist()
        lucky += luck(judge, at, roll) * (1 if ours else -1)


def play(name: str, plies: int, against: str, games: int, part: int) -> list[tuple[int, float]]:
    net, judge = tdgym.pretrained(name), tdgym.pretrained("td-gammon-best")
    net.plies, rng = plies, np.random.default_rng([SEED, part])
    with RIVALS[against]() as rival:
        return [game(net, rival, judge, rng) for _ in range(games)]


def per_game(points: Any) -> str:
    return "{:+.3f} ± {:.3f}".format(*mean_and_error(points))


def main() -> None:
    rows = []
    for name, plies, against, games in MATCHES:
        jobs = (delayed(play)(name, plies, against, games // PARTS, part) for part in range(PARTS))
        points, lucky = np.concatenate(Parallel(n_jobs=-1)(jobs)).T
        share, low, high = wins(Evaluation(points, points, points))
        won = f"{share:.1%} ± {50 * (high - low):.1f}"
        scored = per_game(points), per_game(points - lucky)
        rows.append([f"`{name}`, {plies}-ply", against, f"{games:,}", won, *scored])
    header = ["Player", "Against", "Games", "Wins", "Points a game", "Less luck"]
    print(table(header, rows), flush=True)

    def linear(seed: int) -> float:
        agent = AfterstateTD(AfterstateFeatures(gym.make("tdgym/Backgammon-v0")), seed=seed)
        return 100 * agent.learn(episodes=3000).evaluate(1000, SEED).returns.mean()

    shares = [linear(seed) for seed in range(1, 11)]
    print(
        f"AfterstateTD wins {interval(shares)}% against random play; the worst, {min(shares):.1f}%."
    )
