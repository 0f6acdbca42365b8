"""`act` and `observe`: checks what Python hands in, and keeps track of the running episode."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.learning.history import History
from tdgym.agents.learning.learner import (
    BAD_OBSERVATION,
    BAD_REWARD,
    DIVERGED,
    FULL,
    NO_ACTION,
    Learner,
)
from tdgym.agents.learning.watch import Watch
from tdgym.agents.policies.masks import SeenMasks, checked_mask
from tdgym.errors import DivergenceError
from tdgym.wrappers import layers
from tdgym.wrappers.observations import Observations

type Info = dict[str, Any] | None


class Stepper(jit.Portable):
    """Drives a `Learner` from Python.

    The learner chooses each action while it observes the step before, since Sarsa needs it there.
    `act` hands that action over if the episode is still the same one, and otherwise starts anew.

    Attributes:
        action: The action chosen, or NO_ACTION between episodes.
        acted: Whether `act` has handed it over.
        seen: The bytes of the flat observation that it was chosen for.
        mark: Where the environment stood then, or None if that is not known.
        mark_before: Where it stood one step earlier, or None if `learn` took that step.
        consult: Runs any Python functions that the agent was given, before a kernel needs them.
    """

    def __init__(
        self,
        env: layers.Env,
        learner: Learner,
        watch: Watch,
        history: History,
        masks: SeenMasks,
        advise: Callable[[], str],
    ) -> None:
        self.env, self.learner, self.watch = env, learner, watch
        self.history, self.masks, self.advise = history, masks, advise
        self.first_action = int(layers.discrete_actions(env).start)
        self.inputs = Observations(env.observation_space)
        self.consult: Callable[[Any, bool], None] | None = None
        self.action = NO_ACTION
        self.acted = False
        self.masked = False
        self.seen = self.inputs.blank().tobytes()
        self._checked = self.inputs.blank()
        self.info: Info = None
        self.mark = self.watch.mark()
        self.mark_before: Any = None

    def act(self, observation: Any, info: Info) -> int:
        if info is not None and type(info) is not dict:
            info = _checked_info(info)
        mask = info.get("action_mask") if info else None
        # The very array that `observe` checked needs no second check.
        flat = observation if observation is self._checked else self.inputs.one(observation)
        moved = self.watch.moved(self.mark)

        if moved or self.action < 0 or flat.tobytes() != self.seen:
            mark = self.watch.mark()
            # An environment that has not moved is not the one in use, and so tells us nothing.
            self._start(observation, mask, whole=not moved or self.watch.at_start())
            self.info, self.mark, self.mark_before = info, mark, mark
        elif mask is not None or self.acted:
            if mask is not None:
                self.allow(mask)
            if self.acted or not self.learner.policy.legal[self.action]:
                if self.consult:
                    self.consult(observation, False)
                self.action = self._choose()
        if mask is not None:
            self.masks.note(flat, self.learner.policy.legal)
        self.acted = True
        return self.action + self.first_action

    def _start(self, observation: Any, mask: Any, whole: bool) -> None:
        flat = self.inputs.one(observation)
        if self.consult:
            self.consult(observation, False)
        legal = self.allow(mask)
        action = self._begin(flat, whole)
        if action == BAD_OBSERVATION:
            self.allow(legal)
            raise self.inputs.reject(flat)
        self.action, self.seen = action, flat.tobytes()

    def observe(
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Info
    ) -> None:
        if not self.acted:
            raise RuntimeError("observe() must follow act(): there is no action to learn about")
        flat = self.inputs.one(observation)
        if type(reward) is not float:
            reward = checks.reward(reward)
        if type(terminated) is not bool or type(truncated) is not bool:
            terminated = checks.flag("terminated", terminated)
            truncated = checks.flag("truncated", truncated)
        if info is not None and type(info) is not dict:
            info = _checked_info(info)
        mark = self.watch.follow(self.mark)
        if mark is None and not (terminated or truncated):
            self.abandon()  # this observation did not follow from the action
            return
        if self.consult:
            self.consult(None if terminated else observation, True)
        mask = info.get("action_mask") if info and not terminated else None
        if truncated and mask is not None and not np.any(mask):
            mask = None
        legal = self.allow(mask) if mask is not None or self.masked else None

        status = action = self._observe(flat, reward, terminated, truncated)
        if status < 0:
            if status == FULL:
                self.grow()
                status = self._observe(flat, reward, terminated, truncated)
            if status in (BAD_REWARD, BAD_OBSERVATION):
                self.allow(legal)
                checks.reward(reward)
                raise self.inputs.reject(flat)
            episode = self.learner.episode
            action = episode.action
            if action == NO_ACTION and episode.whole:
                self.history.add(episode.total, episode.length)
        self.action, self.acted, self.info = action, False, info
        self.seen, self._checked = flat.tobytes(), flat
        self.mark_before, self.mark = self.mark, mark
        if status == DIVERGED:
            self.raise_divergence()

    def allow(self, mask: Any) -> NDArray[np.bool_] | None:
        """Make a mask the policy's own, and return the one that it replaces."""
        legal = self.learner.policy.legal
        before = legal.copy() if self.masked else None
        legal[:] = True if mask is None else checked_mask(mask, legal.shape)
        self.masked = mask is not None
        return before

    def abandon(self) -> None:
        """Drop the running episode."""
        self.forget()
        self.action = self.learner.episode.action = NO_ACTION
        self.acted = False

    def can_continue(self) -> bool:
        """Whether the environment is in mid-episode, just where the learner last saw it."""
        return (
            self.action >= 0
            and self.learner.episode.whole
            and self.watch.counts
            and not self.watch.moved(self.mark)
            and self.watch.differ(self.mark, self.mark_before)
        )

    def flat_observation(self) -> NDArray[Any]:
        """The last observation."""
        return np.frombuffer(self.seen, self.inputs.dtype).copy()

    def read(self, flat: NDArray[Any]) -> bool:
        """Make an observation the learner's present one, if it can be used."""
        x = self.learner.x
        return jit.bind(type(x).read, x, flat)(flat)

    def catch_up(self, flat: NDArray[Any]) -> None:
        """Take over from the compiled loop or a saved file, with the environment in step."""
        self.action, self.acted = self.learner.episode.action, False
        self.seen, self.info = flat.tobytes(), {}
        self.mark, self.mark_before = self.watch.mark(), None

    def grow(self) -> None:
        """Give the learner's memory more room."""
        memory: Any = self.learner.memory
        self.replace(self.learner._replace(memory=memory.grown()))

    def replace(self, learner: Learner) -> None:
        self.__dict__ = jit.without_kernels(vars(self))
        self.learner = learner

    def raise_divergence(self) -> NoReturn:
        learner = self.learner
        raise DivergenceError(
            f"the weights diverged at step {learner.clock.steps:,}: an error of "
            f"{learner.episode.error:.3g} cannot be explained by rewards of at most "
            f"{learner.guard.scales.greatest_reward:.3g}. {self.advise()}"
        )

    def compile(self) -> None:
        """Have the kernel for `observe` ready."""
        _ = self._observe

    @cached_property
    def _begin(self) -> Callable[..., int]:
        return jit.bind(Learner.begin, self.learner, self.inputs.blank(), True)

    @cached_property
    def forget(self) -> Callable[..., None]:
        return jit.bind(type(self.learner.memory).forget, self.learner.memory)

    @cached_property
    def _choose(self) -> Callable[..., int]:
        return jit.bind(Learner.choose, self.learner)

    @cached_property
    def _observe(self) -> Callable[..., int]:
        return jit.bind(Learner.observe, self.learner, self.inputs.blank(), 0.0, False, False)


def _checked_info(info: Any) -> dict[str, Any]:
    if not isinstance(info, dict):
        raise ValueError(f"info must be the dict from reset or step, not {info!r:.80}")
    return info
