"""Figure 12.14, the first edition's 8.15: the effect of λ, with each point at its best α."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.agents import TD, Sarsa
from tdgym.experiments.classics import lambda_returns
from tdgym.experiments.classics.car import car, early_steps, greedy
from tdgym.experiments.findings import Finding, measured
from tdgym.wrappers import StateAggregation, TileCoding

TITLE = "Figure 12.14: the effect of λ, with each point at its best α"


def three_tasks(runs: int = 30, seed: int = 0) -> Finding:
    finding = Finding(TITLE, columns=3, size=(13, 4.2))
    for task, axes in zip((mountain_car, walk, puddle_world), finding.panels, strict=True):
        task(finding, axes, runs, seed)
    return finding


def four_tasks(runs: int = 30, seed: int = 0) -> Finding:
    finding = Finding(TITLE, columns=2, rows=2, size=(10, 7.5))
    for task, axes in zip((mountain_car, walk, puddle_world, pole), finding.panels, strict=True):
        task(finding, axes, runs, seed)
    return finding


def mountain_car(finding: Finding, axes: Any, runs: int, seed: int) -> None:
    def steps(lam: float, trace: str) -> Any:
        alphas = np.array([0.4, 0.8, 1.2, 1.6] if lam < 1 else [0.1, 0.2])
        if trace == "accumulating":  # whose traces grow to 1 / (1 − λ)
            alphas = np.minimum(np.array([2, 3, 4]) * (1 - lam) + 0.02, 1.6)
        agents = [greedy(Sarsa, car(5000), alpha, seed, lam=lam, trace=trace) for alpha in alphas]
        return early_steps(agents, runs, 20)

    lambdas = 0, 0.4, 0.7, 0.8, 0.9, 0.95, 0.99, 1
    axes.set(title="mountain car", ylabel="steps an episode, over the first 20", ylim=(220, 520))
    draw(finding, axes, "replacing", lambdas, steps, {0: 322, 0.95: 250}, measured(30))
    draw(finding, axes, "accumulating", lambdas[:-1], steps, {0.9: 325}, measured(30))


def walk(finding: Finding, axes: Any, runs: int, seed: int) -> None:
    def errors(lam: float, trace: str) -> Any:
        alphas = lambda_returns.ALPHAS[1:]
        return lambda_returns.errors(TD, runs, seed, alphas, lam=lam, trace=trace)

    lambdas = lambda_returns.LAMBDAS
    axes.set(title="random walk", ylabel="RMS error over the first 10 episodes")
    draw(
        finding, axes, "replacing", lambdas, errors, {0: 0.343, 0.8: 0.241, 1: 0.366}, measured(100)
    )
    draw(finding, axes, "accumulating", lambdas, errors, {0.8: 0.255, 1: 0.501}, measured(100))


def puddle_world(finding: Finding, axes: Any, runs: int, seed: int) -> None:
    def costs(lam: float, trace: str) -> Any:
        settings: dict[str, Any] = {
            "epsilon": 0,
            "lam": lam,
            "trace": trace,
            "check_divergence": False,
        }
        return [
            [
                -Sarsa(env, alpha / 5, seed=seed + run, **settings).repeat(1, 40).returns.mean()
                for alpha in (0.3, 0.5, 0.7, 1)
            ]
            for run, env in enumerate(envs)
        ]

    bare = gym.make("tdgym/PuddleWorld-v0")
    envs = [TileCoding(bare, 5, 5, offsets="random", seed=seed + run) for run in range(runs)]
    lambdas, references = (0, 0.5, 0.8, 0.9, 0.95, 0.98, 0.99, 1), {0: 126, 0.9: 102, 1: 224}
    axes.set(title="puddle world", ylabel="cost an episode, over the first 40")
    draw(finding, axes, "replacing-clear", lambdas, costs, references, "a separate program")


def pole(finding: Finding, axes: Any, runs: int, seed: int) -> None:
    """The recipe is unpublished, so only the shape can match. It takes a sixth of the runs."""

    def failures(lam: float, trace: str) -> Any:
        settings: dict[str, Any] = {
            "gamma": 0.95,
            "epsilon": 0,
            "lam": lam,
            "trace": trace,
            "check_divergence": False,
        }
        return [
            [
                len(Sarsa(env, a, seed=seed + run, **settings).learn(20_000).history)
                for a in (0.03, 0.1, 0.3)
            ]
            for run in range(-(-runs // 6))
        ]

    reach = np.array([2.4, 1.5, 0.21, 2.6])
    env = gym.make("CartPole-v1", max_episode_steps=-1, sutton_barto_reward=True)
    env = StateAggregation(env, [3, 3, 6, 3], low=-reach, high=reach)
    axes.set(title="cart and pole", ylabel="failures in 20,000 steps")
    shown = dict.fromkeys((0, 0.8, 1))
    draw(finding, axes, "accumulating", (0, 0.4, 0.6, 0.8, 0.9, 0.95, 1), failures, shown, "")


def draw(
    finding: Finding,
    axes: Any,
    trace: str,
    lambdas: tuple[float, ...],
    costs: Callable[[float, str], Any],
    references: dict[Any, Any],
    source: str,
) -> None:
    """Draw the least of some costs, which come by run and then by α, against λ."""
    every = [np.array(costs(lam, trace)) for lam in lambdas]
    best = np.transpose([each[:, np.nanargmin(each.mean(axis=0))] for each in every])
    look: dict[str, Any] = (
        {"marker": "s", "linestyle": "--"} if trace == "accumulating" else {"marker": "o"}
    )
    finding.line(axes, trace, lambdas, best, markersize=4, **look)
    for lam, reference in references.items():
        name = f"{axes.get_title()}, {trace}, λ = {lam}"
        finding.key(name, best[:, lambdas.index(lam)], reference, source)
    axes.set_xlabel("λ")
    axes.legend(loc="upper left")
