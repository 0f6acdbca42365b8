"""The speed of `learn` in G, for every agent with every encoder, on the mountain car."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym

from benchmarks.report import rounded, table
from benchmarks.speed import learning
from benchmarks.timing import measure, rate
from tdgym import wrappers
from tdgym.agents import AGENTS

SECONDS = 0.05
FOURIER = partial(wrappers.Fourier, order=5)
ENCODERS: dict[str, Callable[..., Any]] = {
    "groups": wrappers.StateAggregation,
    "tiles": wrappers.TileCoding,
    "clusters": wrappers.Clustering,
    "coarse": wrappers.CoarseCoding,
    "Kanerva": wrappers.Kanerva,
    "radial": wrappers.RadialBasis,
    "polynomial": wrappers.Polynomial,
    "Fourier": FOURIER,
    "joined": partial(wrappers.Join, parts=[wrappers.TileCoding, FOURIER]),
    "L1": lambda env: wrappers.L1Scaling(FOURIER(env)),
}


def speed(name: str, encoder: Callable[..., Any]) -> str:
    agent = AGENTS[name](encoder(gym.make("tdgym/MountainCar-v0", 1000)), gamma=0.99, seed=0)
    steps = SECONDS * rate(learning(agent.learn(2000), 5000))
    return rounded(measure(learning(agent, max(int(steps), 2000)), rounds=1)[1])


def main() -> None:
    rows = [
        [name, *(speed(name, encoder) for encoder in ENCODERS.values())]
        for name in AGENTS
        if name != "AfterstateTD"
    ]
    print(table(["In G", *ENCODERS], rows))
