"""Notices runaway weights long before they overflow."""

import math
from typing import NamedTuple

from tdgym import jit
from tdgym.agents.saving.archive import Archive

# How many times larger than any episode's return so far an error must be to count as divergence.
MARGIN = 10.0
# Failing agents make long episodes, whose returns would excuse anything. So where a step can
# overshoot its target, an error of this many single rewards is enough.
OVERSHOOT_MARGIN = 300.0
DRIFT = 1.01  # how far one observation can move what counts as usual


class Scales(jit.Variables):
    greatest_reward: float  # in size
    episode_sum: float  # of the sizes of the rewards, discounted
    greatest_episode: float
    unbroken_sum: float  # the same, running on through truncations as values do
    greatest_unbroken: float
    given_weight: float  # the largest that the user set
    greatest_square: float  # of x · x
    usual_square: float  # near its median, or 0 until it has been above 0


class Switch(jit.Variables):
    on: bool


@jit.trusted
class Guard(NamedTuple):
    """Judges each error against the values that the rewards and starting weights can explain."""

    scales: Scales
    switch: Switch
    gamma: float
    most_active: int
    trace_gain: float  # how many times x a trace can grow to

    def see_features(self, square: float) -> None:
        if square > self.scales.greatest_square:
            self.scales.greatest_square = square

    def see_step(self, square: float, square_next: float) -> None:
        """Take in x · x before and after a step."""
        self.see_features(max(square, square_next))
        usual = self.scales.usual_square
        if square != usual and square > 0:
            toward = usual * (DRIFT if square > usual else 1 / DRIFT)
            self.scales.usual_square = toward if usual else square

    def see_reward(self, reward: float, terminated: bool, truncated: bool) -> None:
        scales = self.scales
        episode = self.gamma * scales.episode_sum + abs(reward)
        unbroken = self.gamma * scales.unbroken_sum + abs(reward)
        scales.greatest_reward = max(scales.greatest_reward, abs(reward))
        scales.greatest_episode = max(scales.greatest_episode, episode)
        scales.greatest_unbroken = max(scales.greatest_unbroken, unbroken)
        scales.episode_sum = 0.0 if terminated or truncated else episode
        scales.unbroken_sum = 0.0 if terminated else unbroken

    def see_offer(self, reward: float) -> None:
        """Allow for a reward that is already part of a value, a step before it is paid."""
        if reward:
            self.scales.greatest_reward = max(self.scales.greatest_reward, abs(reward))
            self.scales.greatest_episode = max(self.scales.greatest_episode, abs(reward))

    def limit(self, alpha: float) -> float:
        """The largest error that does not count as divergence."""
        scales = self.scales
        greatest_sum = math.sqrt(self.most_active * scales.greatest_square)  # bounds the sum of |x|
        given = scales.given_weight * greatest_sum
        limit = MARGIN * (scales.greatest_episode + given) + scales.greatest_unbroken
        if alpha * scales.greatest_square * self.trace_gain > 2:
            limit = min(limit, OVERSHOOT_MARGIN * scales.greatest_reward + MARGIN * given)
        # Sound weights give an unusually large observation a large error, and are jolted by it.
        return limit * scales.greatest_square / (scales.usual_square or scales.greatest_square)

    def alarmed(self, error: float, alpha: float) -> bool:
        if abs(error) <= MARGIN * self.scales.greatest_reward or not self.switch.on:
            return False
        return not abs(error) <= self.limit(alpha)

    def save(self, archive: Archive) -> None:
        archive.put("scales", **{name: getattr(self.scales, name) for name in _NAMES})

    def load(self, archive: Archive) -> None:
        for name in _NAMES:
            low = 1e-300 if name == "greatest_square" else 0
            setattr(self.scales, name, archive.number(f"scales.{name}", float, low))


_NAMES = Scales.dtype.names or ()
