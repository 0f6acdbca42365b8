"""What every policy has. Actions count from 0 here, whatever their space starts at."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.values.features import Features
from tdgym.splitmix import Random

LEARNING, PREDICTING = range(2)  # an agent's random streams


class Policy(Protocol):
    """A way of choosing among the actions that some features allow, as a `jit.trusted`."""

    @property
    def random(self) -> Random:
        """The source of its random choices."""

    def choose(self, x: Features) -> int:
        """An action to learn from."""

    def best(self, x: Features) -> int:
        """The first of the best actions."""

    def at_end(self, x: Features) -> int:
        """What stands for the next action when an episode terminates."""

    def judge(self, x: Features, action: int) -> tuple[float, bool]:
        """The importance ratio of the choice just made, and whether it was greedy."""

    def outlook(self, action: int) -> tuple[float, float]:
        """The value of the choice just made, and the mean over the policy's choices."""


@jit.inline
def draw(odds: NDArray[np.float64], n_actions: int, random: Random) -> int:
    """An action, with a probability in proportion to its odds."""
    total, chosen = 0.0, 0
    for action in range(n_actions):
        total += odds[action]
    left = random.random() * total
    for action in range(n_actions):
        if left >= 0 and odds[action] > 0:
            chosen, left = action, left - odds[action]
    return chosen
