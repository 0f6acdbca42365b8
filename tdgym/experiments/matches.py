"""Backgammon results, and a network's strength as it learns."""

from dataclasses import dataclass, field
from pathlib import Path

import gymnasium as gym
import numpy as np

from tdgym import files
from tdgym.agents import Evaluation, TDGammon
from tdgym.agents.backgammon.td_gammon import BACKGAMMON

YARDSTICK, TEST_GAMES = "td-gammon-0", 1000


def wins(result: Evaluation) -> tuple[float, float, float]:
    """The share of the games won, and its 95% interval."""
    from scipy.stats import binomtest  # which would slow the start of every command

    test = binomtest(int((result.returns > 0).sum()), len(result.returns))
    return test.statistic, *test.proportion_ci(method="wilson")


def summary(result: Evaluation) -> str:
    """Of games whose returns are signed points."""
    (low, high), cut = result.interval, int(result.truncated.sum())
    return (
        f"{len(result.returns):,} games"
        + f", {cut:,} of them cut short" * (cut > 0)
        + ": won {:.1%} (95% interval {:.1%} to {:.1%}), ".format(*wins(result))
        + f"{result.returns.mean():+.3f} points a game ({low:+.3f} to {high:+.3f})"
    )


@dataclass
class Strength:
    """Matches at 1-ply against the `YARDSTICK`, each time that the games learned from double."""

    results: dict[int, Evaluation] = field(default_factory=dict)

    def test(self, agent: TDGammon, now: bool = False) -> None:
        if now or agent.games >= 2 * max(self.results, default=0):
            plies, agent.plies = agent.plies, 1
            try:
                env = gym.make(BACKGAMMON, opponent=YARDSTICK, gammons=True)
                self.results[agent.games] = agent.evaluate(TEST_GAMES, agent.games, env=env)
            finally:
                agent.plies = plies

    def table(self) -> np.ndarray:
        """A row for each match: the games learned from, wins and points, each with its interval."""
        rows = [(n, *wins(r), r.returns.mean(), *r.interval) for n, r in self.results.items()]
        return np.reshape(rows, (-1, 7))

    def to_csv(self, path: Path) -> None:
        header = "games,wins,wins_low,wins_high,points,points_low,points_high"
        with files.replacing(path) as file:
            np.savetxt(file, self.table(), "%d" + ",%.4f" * 6, header=header, comments="")
