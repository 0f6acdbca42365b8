"""The environment loop over a vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from tdgym import jit
from tdgym.agents.learning import watch
from tdgym.agents.learning.schedules import Scheduler
from tdgym.agents.learning.stepper import Info, Stepper
from tdgym.wrappers.vectors import ResetOnly, Vector, autoreset_mode, entry

AT_FULL_STEP = 4  # environments


class VectorLoop(jit.Portable):
    """Learns from each environment in turn, by a stepper with its own traces and episode.

    Attributes:
        seeded: Whether the environments have been given a seed.
        watch: Notices when others use them, if it can.
    """

    def __init__(self, envs: Vector, steppers: Sequence[Stepper], alpha: Scheduler) -> None:
        self.envs, self.steppers = envs, steppers
        self.seeded, self._alpha, self._traced = False, alpha, False
        self._mode = autoreset_mode(envs)
        self.watch = watch.over(envs)
        self._mark: Any = None

    def ready(self, seed: int, untouched: bool) -> None:
        """Start new episodes, unless the environments are known to be as this loop left them."""
        if self._mark is None or not (
            untouched or (self.watch.counts and not self.watch.moved(self._mark))
        ):
            self._observations, infos = self.envs.reset(seed=None if self.seeded else seed)
            self._infos = [_info(infos, i) for i in range(len(self.steppers))]
            self._resetting = np.zeros(len(self.steppers), bool)
            self.seeded = True
            for stepper in self.steppers:
                stepper.abandon()

    def run(self, steps: int, episodes: int, interrupted: list[Any]) -> None:
        """Go on for at least so many steps or episodes, whichever end first."""
        clock = self.steppers[0].learner.clock
        steps, episodes = clock.steps + steps, clock.episodes + episodes
        self._mark = None
        while clock.steps < steps and clock.episodes < episodes and not interrupted:
            # Those that pass the same states together each push them, through their traces,
            # unaware of the others. An automatic step size allows for that.
            self._traced = (
                self._traced or self.steppers[0].learner.passing.traced[0].account.n_live > 0
            )
            self._alpha.cap(min(1, AT_FULL_STEP / len(self.steppers)) if self._traced else 1)
            self._step()
        self._mark = self.watch.mark()

    def _step(self) -> None:
        # In the next-step mode, a step after an ending is a reset, which must not be learned from.
        active = np.flatnonzero(~self._resetting).tolist()
        actions = np.full(len(self.steppers), self.steppers[0].first_action)
        for i in active:
            actions[i] = self.steppers[i].act(self._observations[i], self._infos[i])
        self._observations, rewards, terminated, truncated, infos = self.envs.step(actions)
        self._infos = [_info(infos, i) for i in range(len(self.steppers))]

        ended = terminated | truncated
        outcomes = list(zip(rewards.tolist(), terminated.tolist(), truncated.tolist(), strict=True))
        for i in active:
            observation, info = self._observations[i], self._infos[i]
            if self._mode is AutoresetMode.SAME_STEP and ended[i]:
                observation, info = entry(infos, "final_obs", i), entry(infos, "final_info", i)
            self.steppers[i].observe(observation, *outcomes[i], info)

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
