"""What the agents learn, on seeds that played no part in choosing their settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import MultiBinary
from joblib import Parallel, delayed

from benchmarks.report import interval, rounded, table
from tdgym import agents, analysis
from tdgym.wrappers import (
    ActionTable,
    Fourier,
    Kanerva,
    RadialBasis,
    Rescale,
    StateAggregation,
    TileCoding,
)

SEEDS = range(300, 320)
CAR = "tdgym:tdgym/MountainCar-v0"
BOUNDS = {"low": [-2.4, -3, -0.21, -3.5], "high": [2.4, 3, 0.21, 3.5]}  # of CartPole


def plain(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    return env


def as_bits(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """The car seen as 1,000 bits: which side it is on of each of 1,000 random lines."""
    rng, scaled = np.random.default_rng(0), Rescale(env)
    normals = rng.normal(size=(1000, 2))
    offsets = np.sum(normals * rng.uniform(-1, 1, (1000, 2)), axis=1)

    def bits(observation: np.ndarray) -> np.ndarray:
        return (normals @ observation > offsets).astype(np.int8)

    return gym.wrappers.TransformObservation(scaled, bits, MultiBinary(1000))


def kanerva_on_bits(env: gym.Env[Any, Any]) -> Kanerva:
    bits = as_bits(env)
    points = np.random.default_rng(1).uniform(-1, 1, (500, 2))
    return Kanerva(bits, [bits.observation(point) for point in points])


# The name, environment, encoder and steps of each run with default settings.
POLE = partial(TileCoding, **BOUNDS)
CONTROL = [
    ("Gymnasium's car, tiles", "MountainCar-v0", TileCoding, 120_000),
    ("car, tiles", CAR, TileCoding, 500_000),
    ("car, radial basis", CAR, RadialBasis, 500_000),
    ("car as 1,000 bits, Kanerva", CAR, kanerva_on_bits, 100_000),
    ("puddle world, tiles", "tdgym:tdgym/PuddleWorld-v0", TileCoding, 500_000),
    ("CartPole, tiles", "CartPole-v1", POLE, 100_000),
]
LONG = [
    ("FrozenLake8x8", "FrozenLake8x8-v1", plain),
    ("CliffWalkingSlippery", "CliffWalkingSlippery-v1", plain),
    ("Taxi", "Taxi-v4", plain),
    ("CartPole, tiles", "CartPole-v1", POLE),
    ("Acrobot, tiles", "Acrobot-v1", TileCoding),
    ("Gymnasium's car, tiles", "MountainCar-v0", TileCoding),
    *((f"car, Fourier order {n}", CAR, partial(Fourier, order=n)) for n in (3, 4, 5, 7, 9)),
]
HELD_OUT = [
    ("FrozenLake", "FrozenLake-v1", plain),
    ("CliffWalking", "CliffWalking-v1", plain),
    ("Blackjack", "Blackjack-v1", plain),
    ("Pendulum, 3 torques, tiles", "Pendulum-v1", lambda e: TileCoding(ActionTable(e, [-2, 0, 2]))),
]


def greedy(name: str, encoder: Callable[..., Any], steps: int, episodes: int, seed: int) -> float:
    agent = agents.Sarsa(encoder(gym.make(name)), seed=seed).learn(steps)
    return float(agent.evaluate(episodes, seed, max_steps=1000).returns.mean())


def row(title: str, *run: Any) -> list[str]:
    returns = Parallel(n_jobs=-1)(delayed(greedy)(*run, seed) for seed in SEEDS)
    return [title, f"{run[2]:,}", interval(returns), rounded(np.median(returns), 4)]


def control() -> str:
    rows = [row(*run, 50) for run in CONTROL]
    rows += [row(*run, 2_000_000, 500) for run in LONG]
    rows += [row(*run, 2_000_000, 2000) for run in HELD_OUT]
    return table(["Default Sarsa", "Steps", "Greedy return", "Median"], rows)


def prediction() -> str:
    def walk() -> StateAggregation:
        return StateAggregation(gym.make("tdgym/RandomWalk-v0"))

    best, fixed = analysis.best_fit(walk()), analysis.td_fixed_point(walk())
    rows = []
    for name, settings, limit in [
        ("GradientMC", {"alpha": 2e-5}, best),
        ("TD", {"alpha": 2e-4, "lam": 0}, fixed),
        ("LSTD", {}, fixed),
        ("GradientMC", {}, best),
    ]:
        runs = [agents.AGENTS[name](walk(), seed=seed, **settings) for seed in SEEDS]
        errors = [analysis.value_error(agent.learn(episodes=100_000)) for agent in runs]
        gap = np.abs(np.mean([agent.weights for agent in runs], axis=0) - limit).max()
        title = f"`{name}({', '.join(f'{key}={value:g}' for key, value in settings.items())})`"
        rows.append(
            [title, interval(errors), f"{analysis.value_error(walk(), limit):.4f}", f"{gap:.4f}"]
        )
    return table(
        ["The walk in ten groups", "Value error", "Exact", "Mean weights are within"], rows
    )


def main() -> None:
    print(control(), prediction(), sep="\n\n")
