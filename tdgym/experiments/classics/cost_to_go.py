"""Figure 10.1: mountain car's cost to go, as Sarsa learns it. And the same on radial bases."""

from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.agents import Agent, Sarsa
from tdgym.experiments.classics.car import car, greedy
from tdgym.experiments.findings import Finding, measured
from tdgym.wrappers import RadialBasis

POSITION, VELOCITY = np.meshgrid(np.linspace(-1.2, 0.5, 50), np.linspace(-0.07, 0.07, 50))
THREE_D: dict[str, Any] = {"subplot_kw": {"projection": "3d"}}


def on_tiles(seed: int = 0) -> Finding:
    finding = Finding("Figure 10.1: the cost to go, on tiles", 2, 2, size=(9, 7.5), **THREE_D)
    agent = greedy(Sarsa, car(), 0.3, seed, lam=0)
    peaks = {12: 31, 104: 82, 1000: 112, 9000: 113}
    for axes, (episode, peak) in zip(finding.panels, peaks.items(), strict=True):
        cost = surface(finding, axes, agent, episode)
        finding.key(f"the peak after episode {episode:,}", cost.max(), peak, measured(1))
    return finding


def on_radial_basis(seed: int = 0) -> Finding:
    title = "The cost to go, as one-step Sarsa learns it on 10 × 10 radial basis functions"
    finding = Finding(title, columns=3, size=(13, 4.2), **THREE_D)
    agent = Sarsa(RadialBasis(gym.make("tdgym/MountainCar-v0")), lam=0, seed=seed)
    for axes, episode in zip(finding.panels, (12, 104, 3000), strict=True):
        cost = surface(finding, axes, agent, episode)
    finding.key("the peak after episode 3,000", cost.max(), 112, "the optimum, by value iteration")
    finding.key("the cost from the start", -agent.value(agent.env.encode([-0.5, 0])), None)
    finding.key("steps an episode, over the last 200", agent.history.lengths[-200:], None)
    return finding


def surface(finding: Finding, axes: Any, agent: Agent, episode: int) -> Any:
    """Learn up to an episode, and draw minus the values."""
    agent.learn(episodes=episode - len(agent.history))
    cost = -agent.value(agent.env.encode(np.stack([POSITION, VELOCITY], axis=-1)))
    finding.map(axes, f"episode {episode}", POSITION, VELOCITY, cost, cmap="viridis")
    axes.set(title=f"episode {episode:,}", xlabel="position", ylabel="velocity", zlabel="steps")
    axes.locator_params(nbins=4)
    axes.view_init(elev=42, azim=-58)
    axes.set_box_aspect((4, 4, 2.4), zoom=0.92)
    return cost
