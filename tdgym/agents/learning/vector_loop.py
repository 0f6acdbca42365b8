"""The environment loop over a vector environment."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from tdgym import jit
from tdgym.agents import vector
from tdgym.agents.learning import watch
from tdgym.agents.learning.learner import NO_ACTION, Episode
from tdgym.agents.learning.stepper import Info, Stepper
from tdgym.agents.methods.traces import DUTCH, Traces
from tdgym.agents.values.features import Features
from tdgym.wrappers.vectors import ResetOnly, autoreset_mode, entry


@jit.trusted
class Shift(NamedTuple):
    traces: Traces
    x: Features
    episode: Episode

    def by_value(self, sign: float) -> None:
        if self.episode.action != NO_ACTION:
            action = self.episode.action % self.traces.n_actions
            self.traces.carried.v_old += sign * self.traces.values.value(self.x, action)


class Lane(Stepper):
    """Learns from one environment of a vector."""

    def observe(self, *step: Any) -> None:
        # Dutch traces correct for how a value moved since the last step. What other lanes moved it
        # by is taken out, or each would repeat the others' changes until they diverged.
        memory = self.learner.memory
        dutch = isinstance(memory, Traces) and memory.kind == DUTCH
        if dutch:
            self._shift(1.0)
        super().observe(*step)
        if dutch:
            self._shift(-1.0)

    @cached_property
    def _shift(self) -> Callable[[float], None]:
        learner: Any = self.learner
        return jit.bind(Shift.by_value, Shift(learner.memory, learner.x, learner.episode), 0.0)


class VectorLoop(jit.Portable):
    """Learns from each environment in turn, in a lane with its own traces and episode.

    Attributes:
        seeded: Whether the environments have been given a seed.
        watch: Notices when others use them, if it can.
    """

    def __init__(self, envs: vector.Vector, lanes: Sequence[Stepper]) -> None:
        self.envs, self.lanes = envs, lanes
        self.seeded = False
        self._mode = autoreset_mode(envs)
        self.watch = watch.over(envs)
        self._mark: Any = None

    def ready(self, seed: int, untouched: bool) -> None:
        """Start new episodes, unless the environments are known to be as this loop left them."""
        if self._mark is None or not (
            untouched or (self.watch.counts and not self.watch.moved(self._mark))
        ):
            self._observations, infos = self.envs.reset(seed=None if self.seeded else seed)
            self._infos = [_info(infos, i) for i in range(len(self.lanes))]
            self._resetting = np.zeros(len(self.lanes), bool)
            self.seeded = True
            for lane in self.lanes:
                lane.action = NO_ACTION

    def run(self, steps: int, episodes: int, interrupted: list[Any]) -> None:
        """Go on for at least so many steps or episodes, whichever end first."""
        clock = self.lanes[0].learner.clock
        steps, episodes = clock.steps + steps, clock.episodes + episodes
        self._mark = None
        while clock.steps < steps and clock.episodes < episodes and not interrupted:
            self._step()
        self._mark = self.watch.mark()

    def _step(self) -> None:
        # In the next-step mode, a step after an ending is a reset, which must not be learned from.
        active = np.flatnonzero(~self._resetting).tolist()
        actions = np.full(len(self.lanes), self.lanes[0].first_action)
        for i in active:
            actions[i] = self.lanes[i].act(self._observations[i], self._infos[i])
        self._observations, rewards, terminated, truncated, infos = self.envs.step(actions)
        self._infos = [_info(infos, i) for i in range(len(self.lanes))]

        ended = terminated | truncated
        outcomes = list(zip(rewards.tolist(), terminated.tolist(), truncated.tolist(), strict=True))
        for i in active:
            observation, info = self._observations[i], self._infos[i]
            if self._mode is AutoresetMode.SAME_STEP and ended[i]:
                observation, info = entry(infos, "final_obs", i), entry(infos, "final_info", i)
            self.lanes[i].observe(observation, *outcomes[i], info)

        if self._mode is AutoresetMode.NEXT_STEP:
            self._resetting = ended
        elif self._mode is AutoresetMode.DISABLED and ended.any():
            self._observations, infos = self.envs.reset(options=ResetOnly(ended))
            for i in np.flatnonzero(ended).tolist():
                self._infos[i] = _info(infos, i)


def _info(infos: Any, i: int) -> Info:
    """All that an agent needs of one environment's."""
    mask = entry(infos, "action_mask", i)
    return None if mask is None else {"action_mask": mask}
