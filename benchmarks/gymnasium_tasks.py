"""`Sarsa.learn` on what users bring from Gymnasium: its tasks, its wrappers and vectors."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.classic_control import MountainCarEnv
from stable_baselines3.common.monitor import Monitor

from benchmarks.learning import BOUNDS
from benchmarks.report import rounded, table
from benchmarks.timing import Work, measure
from tdgym.agents import Sarsa
from tdgym.wrappers import ActionTable, TileCoding, vector

CAR = "tdgym/MountainCar-v0"


class Unknown(MountainCarEnv):
    """A subclass has no twin."""


def learning(env: Any, steps: int = 1_000_000) -> Work:
    agent = Sarsa(env, seed=0)

    def work() -> int:
        return -agent.steps + agent.learn(steps).steps

    return work


def tiled(name: str, *arguments: Any, **settings: Any) -> Work:
    return learning(TileCoding(gym.make(name), *arguments, **settings))


def tasks() -> str:
    torques = ActionTable(gym.make("Pendulum-v1"), [-2, 0, 2])
    forces = wrappers.DiscretizeAction(gym.make("MountainCarContinuous-v0"), 3)
    unknown = TileCoding(gym.make(gym.envs.registration.EnvSpec("Car", Unknown, None, False, 200)))
    works = [
        ("`MountainCar-v0`", tiled("MountainCar-v0")),
        ("`CartPole-v1`", tiled("CartPole-v1", **BOUNDS)),
        ("`Acrobot-v1`", tiled("Acrobot-v1")),
        ("`Pendulum-v1`, 3 torques", learning(TileCoding(torques))),
        ("`MountainCarContinuous-v0`, 3 forces", learning(TileCoding(forces))),
        ("`FrozenLake8x8-v1`", learning(gym.make("FrozenLake8x8-v1"))),
        ("`Taxi-v4`", learning(gym.make("Taxi-v4"))),
        ("`Blackjack-v1`", learning(gym.make("Blackjack-v1"))),
        ("a subclass of its car, in the Python loop", learning(unknown, 30_000)),
    ]
    rows = [[name, *map(rounded, measure(work))] for name, work in works]
    return table(["`Sarsa.learn` on", "Steps a second", "In G"], rows)


def layers() -> str:
    def under(inner: Any, outer: Any) -> Work:
        return learning(TileCoding(outer(inner(gym.make(CAR)))))

    def clipped(env: Any) -> Any:
        return wrappers.ClipReward(env, -1, 1)

    works = [
        (
            "`RecordEpisodeStatistics` and `ClipReward`",
            under(wrappers.RecordEpisodeStatistics, clipped),
        ),
        ("`Monitor` and `NormalizeReward`", under(Monitor, wrappers.NormalizeReward)),
        (
            "`FlattenObservation` and `RescaleObservation`",
            under(
                wrappers.FlattenObservation,
                lambda env: wrappers.RescaleObservation(env, np.float32(0), np.float32(1)),
            ),
        ),
        *(
            (f"a vector of {n}", learning(vector.TileCoding(gym.make_vec(CAR, n))))
            for n in (16, 64)
        ),
        ("a vector of 1,024", learning(vector.TileCoding(gym.make_vec(CAR, 1024)))),
    ]
    plain = measure(tiled(CAR))[1]
    rows = [[name, f"{measure(work)[1] / plain:.2f}"] for name, work in works]
    return table(["Our car, with", "Share of its plain speed"], rows)


def main() -> None:
    print(tasks(), layers(), sep="\n\n")
