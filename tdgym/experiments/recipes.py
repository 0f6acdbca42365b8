"""Sarsa, tuned for Gymnasium's five classic tasks by the sweeps in examples/presets."""

from dataclasses import dataclass
from typing import Any

from tdgym.agents import LinearDecay
from tdgym.experiments.setups import Features


@dataclass(frozen=True)
class Recipe:
    """Tiles, on which α and ε fall in a line over the budget.

    Attributes:
        epsilon: At the start, and at the end.
        tiles: The arguments of `TileCoding`.
        hope: Every value at the start.
    """

    steps: int
    tiles: dict[str, Any]
    actions: list[float] | None = None
    epsilon: tuple[float, float] = (0.1, 0.0)
    lam: float = 0.9
    gamma: float = 0.99
    hope: float = 0.0

    @property
    def features(self) -> Features:
        return Features("fine tiles", "TileCoding", self.tiles, self.actions)

    def settings(self, budget: dict[str, int]) -> dict[str, Any]:
        """For so many `steps` or `episodes`. α stops short of 0, so that a run can go on."""
        tilings = self.tiles["tilings"]
        return {
            "alpha": LinearDecay(0.3 / tilings, 0.002 / tilings, **budget),
            "epsilon": LinearDecay(*self.epsilon, **budget),
            "lam": self.lam,
            "gamma": self.gamma,
            "initial_weights": self.hope / tilings,
        }


_POLE = {"low": [-2.4, -3, -0.21, -3.5], "high": [2.4, 3, 0.21, 3.5]}
RECIPES = {
    "CartPole-v1": Recipe(2_000_000, {"tilings": 16, "tiles": 6} | _POLE, epsilon=(0.3, 0.1)),
    "MountainCar-v0": Recipe(40_000_000, {"tilings": 16, "tiles": 48}),
    "Acrobot-v1": Recipe(8_000_000, {"tilings": 32, "tiles": 6}),
    "Pendulum-v1": Recipe(4_000_000, {"tilings": 16, "tiles": 8}, [-2, -0.5, 0, 0.5, 2]),
    # Standing still costs nothing, so the hope of the prize keeps the car looking for it.
    "MountainCarContinuous-v0": Recipe(
        3_000_000,
        {"tilings": 16, "tiles": 8},
        [-0.5, -0.25, -0.1, 0, 0.1, 0.25, 0.5],
        lam=0.95,
        gamma=0.9999,
        hope=100,
    ),
}
