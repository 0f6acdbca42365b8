"""Backgammon: speed beside its peers, and the rules against OpenSpiel's."""

import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

import bgsage  # noqa: F401  # puts bgbot_cpp on the path
import gymnasium as gym
import psutil
import pyspiel

import tdgym
from benchmarks import gnubg
from benchmarks.report import rounded, table
from benchmarks.timing import Work, measure, rate
from tdgym.agents import TDGammon
from tdgym.envs.backgammon import START, Position, legal_plays
from tests.backgammon_turns import boards_by_mask, boards_of, lone_env, openspiel_turns

TRAINING_GAMES, REFEREED_GAMES = 10_000, 300


def self_play() -> int:
    return TDGammon(hidden=80, lam=0.7).learn(episodes=TRAINING_GAMES).games


def bgsage_self_play() -> int:
    import bgbot_cpp

    with tempfile.TemporaryDirectory() as folder, silenced():
        bgbot_cpp.td_train(TRAINING_GAMES, n_hidden=80, benchmark_interval=10**9, models_dir=folder)
    return TRAINING_GAMES


@contextmanager
def silenced() -> Iterator[None]:
    """Hide what C++ prints."""
    kept = os.dup(1)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)


def random_games(games: int = 500) -> Work:
    env = gym.make("tdgym/Backgammon-v0")

    def work() -> int:
        for _ in range(games):
            info, over = env.reset()[1], False
            while not over:
                _, _, over, _, info = env.step(random.choice(info["action_mask"].nonzero()[0]))
        return games

    return work


def openspiel_games(games: int = 200) -> int:
    game = pyspiel.load_game("backgammon")
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
    return games


def decisions(net: TDGammon, n: int) -> list[tuple[Position, tuple[int, int]]]:
    """Turns with a choice, from its games against itself."""
    rng, at, found = random.Random(0), START, []
    while len(found) < n:
        dice = rng.randint(1, 6), rng.randint(1, 6)
        found += [(at, dice)] * (len(legal_plays(at, dice)) > 1)
        at = (play.after if (play := net.choose(at, dice)) else at).swapped()
        at = START if at.is_over else at
    return found


def check_rules() -> None:
    env, turns, plays_differ, masks_differ = lone_env(), 0, 0, 0
    for at, dice, theirs in openspiel_turns(REFEREED_GAMES, seed=2027):
        turns += 1
        plays_differ += boards_of(legal_plays(at, dice)) != theirs
        masks_differ += boards_by_mask(env, at, dice) != theirs
    print(f"Of {turns:,} turns, {plays_differ} differ by `legal_plays` and {masks_differ} by mask.")


def gnubg_rate(sample: list[tuple[Position, tuple[int, int]]]) -> float:
    """Its 2-ply decisions in a second of its own process's CPU time."""
    with gnubg.player(plies=2) as choose:
        (process,) = (child for child in psutil.Process().children() if child.name() == "gnubg")
        started = process.cpu_times().user
        return len([choose(*turn) for turn in sample]) / (process.cpu_times().user - started)


def main() -> None:
    net = tdgym.pretrained("td-gammon-best")
    sample = decisions(net, 300)
    pairs = {
        "self-play games, 80 units": (self_play, lambda: rate(bgsage_self_play), "bgsage"),
        "random games from Python": (random_games(), lambda: rate(openspiel_games), "OpenSpiel"),
        "3-ply decisions": (
            lambda: len([net.choose(*turn, plies=3) for turn in sample]),
            lambda: gnubg_rate(sample),
            "GNU Backgammon",
        ),
    }
    rows = []
    for name, (ours, theirs, peer) in pairs.items():
        (speed, in_g), other = measure(ours, rounds=3), median(theirs() for _ in range(3))
        rows.append(
            [
                name,
                rounded(speed),
                rounded(in_g),
                f"{peer} {rounded(other)}",
                f"{speed / other:.1f}",
            ]
        )
    print(table(["Work", "A second", "In G", "Peer", "Ratio"], rows), flush=True)
    check_rules()
