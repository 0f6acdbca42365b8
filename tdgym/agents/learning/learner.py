"""One step of learning, as both the Python loop and the compiled loop take it."""

import math
from typing import Any, NamedTuple, Protocol, Self

from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.learning.divergence import Guard
from tdgym.agents.learning.schedules import Clock, Schedule
from tdgym.agents.policies.choices import Policy
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.features import Features

# What a kernel returns in place of an action. After the last three, nothing has changed.
NO_ACTION, DIVERGED, BAD_OBSERVATION, BAD_REWARD, FULL = -1, -2, -3, -4, -5


class Transition(NamedTuple):
    """One step of experience. A name alone is at time t, and one with `_next` at t + 1."""

    x: Features
    action: int
    rho: float  # how much `action` counts for an off-policy method's target policy
    reward: float
    x_next: Features
    terminated: bool
    truncated: bool


class Memory(Protocol):
    """What a method keeps from step to step of an episode, as a `jit.trusted`."""

    def forget(self) -> None:
        """Start afresh, keeping what has been learned."""

    def full(self) -> bool:
        """Whether another step needs more room. If so, its `grown()` gives that."""

    def save(self, archive: Archive) -> None:
        """Add its contents to an archive."""

    def loaded(self, archive: Archive) -> Self:
        """The memory that was saved."""


class Method(Protocol):
    """A learning rule, as a `jit.trusted`."""

    def update(self, memory: Any, policy: Any, step: Transition, alpha: float) -> tuple[float, int]:
        """Learn from a step. Return the error, and the next action (any, if the episode ends)."""


class Episode(jit.Variables):
    total: float  # of the rewards, undiscounted
    length: int
    whole: bool  # whether the agent has been here since the reset
    action: int  # chosen, and not yet learned from
    rho: float
    error: float  # the last one that counted as divergence


class Normalising(jit.Variables):
    on: bool  # whether the step size is to be divided by the greatest x · x


@jit.trusted
class Learner(NamedTuple):
    """Everything that a step of learning reads or changes."""

    method: Method
    memory: Memory
    policy: Policy
    x: Features
    x_next: Features
    alpha: Schedule
    normalising: Normalising
    guard: Guard
    clock: Clock
    episode: Episode

    def begin(self, observation: NDArray[Any], whole: bool) -> int:
        """Drop any unfinished episode, and choose the first action of a new one."""
        if not self.x_next.read(observation):
            return BAD_OBSERVATION
        self.memory.forget()
        self.episode.total, self.episode.length, self.episode.whole = 0.0, 0, whole
        self.x.copy(self.x_next)
        return self.choose()

    def choose(self) -> int:
        """Choose an action for the present observation, in place of any chosen before."""
        return self.commit(self.policy.choose(self.x))

    def commit(self, action: int) -> int:
        self.episode.action, self.episode.rho = action, self.policy.rho(self.x, action)
        return action

    def step_size_now(self) -> float:
        alpha = self.alpha.now()
        return alpha / self.guard.scales.greatest_square if self.normalising.on else alpha

    def observe(
        self, observation: NDArray[Any], reward: float, terminated: bool, truncated: bool
    ) -> int:
        """Learn from the outcome of the chosen action, and choose the next."""
        if not math.isfinite(reward):
            return BAD_REWARD
        if not self.x_next.read(observation):
            return BAD_OBSERVATION
        if self.memory.full():
            return FULL

        episode, guard = self.episode, self.guard
        guard.see_step(self.x.square(), self.x_next.square())
        guard.see_reward(reward, terminated, truncated)
        alpha = self.step_size_now()
        self.clock.steps += 1
        if reward < 0:
            self.clock.paid = True
        elif reward > 0:
            self.clock.underrated = True
        episode.total += reward
        episode.length += 1

        step = Transition(
            self.x, episode.action, episode.rho, reward, self.x_next, terminated, truncated
        )
        error, action = self.method.update(self.memory, self.policy, step, alpha)
        if action >= 0:
            guard.see_offer(self.x_next.offset(action))

        if terminated or truncated:
            self.clock.episodes += episode.whole
            action = episode.action = NO_ACTION
        else:
            self.x.copy(self.x_next)
            self.commit(action)
        if guard.alarmed(error, alpha):
            episode.error = error
            return DIVERGED
        return action
