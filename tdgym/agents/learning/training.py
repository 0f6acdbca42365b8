"""`learn`: picks a loop, and runs it in bursts between progress reports and callbacks."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tdgym.agents.learning import pacing, watch
from tdgym.agents.learning.learner import NO_ACTION
from tdgym.agents.learning.loops import CompiledLoop, PythonLoop
from tdgym.agents.learning.stepper import Stepper
from tdgym.agents.learning.vector_loop import VectorLoop
from tdgym.agents.vector import Vector
from tdgym.envs.base import NEVER

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent

LANES_AT_FULL_STEP = 4


class Trainer:
    """Trains one agent.

    Attributes:
        env_seeded: Whether the environment's random numbers already follow from a seed.
        vector_loop: The lanes of the last vector environment, until a policy is replaced.
    """

    def __init__(self, agent: Agent, stepper: Stepper) -> None:
        self.agent, self.stepper = agent, stepper
        self.env_seeded = True
        self.vector_loop: VectorLoop | None = None
        self._compiled: CompiledLoop | None = None
        self._paces: dict[type, pacing.Pace] = defaultdict(pacing.Pace)

    def learn(
        self,
        budget: int,
        unit: str,
        envs: Vector | None,
        progress: bool,
        callback: Callable[[Any], Any] | None,
        every: int,
    ) -> None:
        """Learn for `budget` steps or episodes, as `unit` says."""
        clock, lock = self.stepper.learner.clock, self.agent._lock
        done, stop, loop, untouched = 0, 0, None, False
        with lock.learning(), pacing.progress_bar(progress, "learning", budget, unit) as report:
            while done < budget:
                if loop is None or done >= stop:  # a callback may have changed anything
                    with lock.burst():
                        loop = (
                            self._ready_lanes(envs, untouched) if envs else self._ready(untouched)
                        )
                    stop = min(done - done % every + every, budget) if callback else budget
                pace = self._paces[type(loop)]
                steps = min(pace.steps, stop - done) if unit == "steps" else pace.steps
                episodes = stop - done if unit == "episodes" else NEVER

                count, steps_before = getattr(clock, unit), clock.steps
                with lock.burst(), pacing.interrupt_held() as interrupted:
                    started = time.monotonic()
                    loop.run(steps, episodes, interrupted)
                pace.adjust(clock.steps - steps_before, time.monotonic() - started)
                done += getattr(clock, unit) - count

                if progress and len(history := self.stepper.history):
                    report(done, f"recent return {history.recent_return():,.4g}")
                else:
                    report(done)
                if callback and done >= stop:
                    stopped, untouched = self._call_back(callback, loop)
                    if stopped:
                        break

    def _call_back(self, callback: Callable[[Any], Any], loop: Any) -> tuple[bool, bool]:
        """Whether it says to stop, and whether it has left alone an environment with no count."""
        lanes = isinstance(loop, VectorLoop)
        if (loop if lanes else self.stepper).watch.counts:
            return pacing.says_stop(callback(self.agent)), False
        with watch.counting(loop.envs if lanes else self.stepper.env) as calls:
            return pacing.says_stop(callback(self.agent)), not calls

    def _ready(self, untouched: bool) -> CompiledLoop | PythonLoop:
        """Make sure that an episode of the agent's own is running, and choose the loop."""
        agent, stepper = self.agent, self.stepper
        if agent.steps == 0 or not (untouched or stepper.can_continue()):
            stepper.action = NO_ACTION
            seed = agent.seed if agent.steps == 0 else None if self.env_seeded else self._new_seed()
            agent.act(*stepper.env.reset(seed=seed))
            self.env_seeded = True
        stepper.acted = False
        agent._alpha.dial.cap(1.0)
        if not agent.loop.compiled:
            return PythonLoop(agent, stepper)
        if self._compiled is None or not self._compiled.mirror.reflects(stepper.env):
            self._compiled = CompiledLoop(stepper)
        return self._compiled

    def _ready_lanes(self, envs: Vector, untouched: bool) -> VectorLoop:
        self.stepper.abandon()  # the lanes cannot see updates that its traces are holding back
        if self.vector_loop is None or self.vector_loop.envs is not envs:
            lanes = [self.agent._new_lane() for _ in range(envs.num_envs)]
            self.vector_loop = VectorLoop(envs, lanes)
        for lane in self.vector_loop.lanes:
            lane.consult = self.stepper.consult
        # Lanes that pass the same states together each push them, through their traces, unaware
        # of the others. The default step size allows for that.
        traced = self.agent.settings.get("lam", 0) > 0
        self.agent._alpha.dial.cap(min(1, LANES_AT_FULL_STEP / envs.num_envs) if traced else 1)
        self.vector_loop.ready(self._new_seed(), untouched)
        return self.vector_loop

    def _new_seed(self) -> int:
        """The agent's own seed would replay episodes that it, or a neighbouring seed, has seen."""
        return int(np.random.default_rng([self.agent.seed, self.agent.steps]).integers(2**62))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_compiled": None}
