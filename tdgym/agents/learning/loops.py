"""The environment loop, in Python for any environment and compiled for our own.

Both reset only when they are about to step, so stopping and resuming changes nothing.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.learning.learner import DIVERGED, FULL, NO_ACTION, Learner
from tdgym.agents.learning.stepper import Stepper
from tdgym.wrappers.compiled import Mirror, World

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent

LOG_SIZE = 8192


class PythonLoop:
    """The loop that a user would write."""

    def __init__(self, agent: Agent, stepper: Stepper) -> None:
        self.agent, self.stepper = agent, stepper
        stepper.compile()

    def run(self, steps: int, episodes: int, interrupted: list[Any]) -> None:
        """Go on for so many steps or episodes, whichever end first."""
        agent, env, stepper = self.agent, self.stepper.env, self.stepper
        observation, info = stepper.inputs.shaped(stepper.flat_observation()), stepper.info
        ended = stepper.action == NO_ACTION
        for _ in range(steps):
            if ended:
                observation, info = env.reset()
            action = agent.act(observation, info)
            observation, reward, terminated, truncated, info = env.step(action)
            agent.observe(observation, reward, terminated, truncated, info)
            ended = terminated or truncated
            if ended:
                episodes -= 1
            if episodes == 0 or interrupted:
                break
        stepper.mark_before = None


@jit.trusted
class Training(NamedTuple):
    """The same loop for compiled code, with room to log the episodes of one burst."""

    world: World
    learner: Learner
    generators: jit.Generators
    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]

    def run(self, steps: int, episodes: int) -> int:
        """Go on for so many steps or episodes. Returns the learner's last action or status."""
        world, learner, rng = self.world, self.learner, jit.generator(self.generators, 0)
        action, logged = learner.episode.action, 0
        for _ in range(steps):
            if action == NO_ACTION:
                world.reset(rng)
                action = learner.begin(world.sensor.out, True)
                if action < 0:
                    break
            if learner.memory.full():
                return FULL
            reward, terminated, truncated = world.step(action, rng)
            action = learner.observe(world.sensor.out, reward, terminated, truncated)
            if action < 0:
                if learner.episode.action == NO_ACTION:
                    self.returns[logged] = learner.episode.total
                    self.lengths[logged] = learner.episode.length
                    logged += 1
                if action != NO_ACTION or logged == episodes:
                    break
        return action


class CompiledLoop:
    """Runs `Training`, and leaves agent and environment as the Python loop would have."""

    def __init__(self, stepper: Stepper) -> None:
        self.stepper = stepper
        self.mirror = Mirror(stepper.env)
        self.returns, self.lengths = np.zeros(LOG_SIZE), np.zeros(LOG_SIZE, np.int64)
        self.generators = jit.Generators(1)
        self._bind()

    def _bind(self) -> None:
        self._learner = self.stepper.learner
        world = self.mirror.masking(self._learner.policy.legal)
        training = Training(world, self._learner, self.generators, self.returns, self.lengths)
        self.kernel = jit.bind(Training.run, training, 0, 0, nogil=True, exclusive=True)

    def run(self, steps: int, episodes: int, interrupted: list[Any]) -> None:
        """Go on for at most so many steps or episodes."""
        stepper, mirror, history = self.stepper, self.mirror, self.stepper.history
        if stepper.learner.memory.full():
            stepper.grow()
        if self._learner is not stepper.learner:
            self._bind()
        clock, started = self._learner.clock, history.age()
        steps_before, episodes_before = clock.steps, clock.episodes
        carried = 0 if stepper.action == NO_ACTION else self._learner.episode.length

        if stepper.masked:  # the world gives its own masks, if any
            stepper.allow(None)
        stepper.masked = mirror.masks
        mirror.pull()
        self.generators.seed(0, mirror.task.np_random)
        status = self.kernel(steps, min(episodes, LOG_SIZE))
        mirror.push()
        stepper.catch_up(mirror.world.sensor.out)

        if logged := clock.episodes - episodes_before:
            # Compiled code reads no clock, so the burst's time is shared out by steps.
            lengths = self.lengths[:logged]
            pace = (history.age() - started) / (clock.steps - steps_before)
            times = started + pace * (lengths.cumsum() - carried)
            history.extend(self.returns[:logged], lengths, times)
        if status == DIVERGED:
            stepper.raise_divergence()
        if status < NO_ACTION and status != FULL:
            stepper.mark = None
            raise stepper.inputs.reject(mirror.world.sensor.out)
