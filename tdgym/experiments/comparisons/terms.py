"""The terms of a comparison: who takes part, on what, and how a run is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import FlattenObservation

from tdgym.agents import AGENTS
from tdgym.agents.evaluation.scores import Evaluation
from tdgym.envs.base import TaskEnv
from tdgym.experiments.registered import creator_of
from tdgym.experiments.setups import Features
from tdgym.wrappers import ENCODERS, vector

CHECKPOINTS = 10

type Score = dict[str, float]  # the `score`, how many episodes were `cut_short`, and any more


def score_of(result: Evaluation) -> Score:
    returns = result.returns
    spread = {"worst": float(returns.min()), "best": float(returns.max())}
    return {"score": float(returns.mean()), "cut_short": int(result.truncated.sum()), **spread}


@dataclass(frozen=True)
class Entrant:
    """One agent on one kind of observation.

    Attributes:
        origin: Where its settings come from.
        steps: Its budget.
        own: Its class, if it is a user's.
        real: Whether it must step the environment itself, and not a twin.
    """

    agent: str
    features: Features
    steps: int
    settings: dict[str, Any] = field(default_factory=dict)
    origin: str = "defaults"
    own: Any = None
    real: bool = False

    @property
    def cls(self) -> Any:
        """None if it is Stable-Baselines3's."""
        return self.own or AGENTS.get(self.agent)

    def checkpoints(self) -> list[int]:
        """The steps after which it is judged."""
        return sorted({-(-self.steps * n // CHECKPOINTS) for n in range(1, CHECKPOINTS + 1)})


@dataclass(frozen=True)
class Contest:
    """An environment, and all who learn on it.

    Attributes:
        steps: The budget that they share.
        max_steps: Where evaluation cuts an episode short.
        measure: "return", or "value error".
        flatten: Whether everyone's observations are flattened first.
        note: What a reader needs to judge it fairly.
    """

    spec: EnvSpec
    steps: int
    entrants: list[Entrant]
    max_steps: int
    measure: str = "return"
    flatten: bool = False
    episodes: int = 100
    note: str = ""

    def make(self, features: Features) -> gym.Env[Any, Any]:
        env = FlattenObservation(gym.make(self.spec)) if self.flatten else gym.make(self.spec)
        return features(env)

    def make_vec(self, features: Features, count: int) -> gym.vector.VectorEnv[Any, Any, Any]:
        # Only our own vector environments are known to play exactly as their single ones do.
        cls = creator_of(self.spec.entry_point)
        ours = isinstance(cls, type) and issubclass(cls, TaskEnv) and self.spec.vector_entry_point
        mode = None if ours and not self.flatten else "sync"
        envs = gym.make_vec(self.spec, count, mode, wrappers=[FlattenObservation] * self.flatten)
        if features.encoder is None:
            return envs
        return vector.Encoded(ENCODERS[features.encoder], envs, **features.settings)

    def plan(self) -> dict[str, Any]:
        terms = "steps", "episodes", "max_steps", "measure", "note"
        entrants = [vars(one) | {"features": vars(one.features)} for one in self.entrants]
        entrants = [{key: value for key, value in one.items() if key != "own"} for one in entrants]
        return {"env": self.spec.id, "entrants": entrants} | {t: getattr(self, t) for t in terms}


class Scorecard:
    """The scores of one run, and the CPU time that it has spent on anything but being judged."""

    def __init__(self, judge: Callable[[], Score]) -> None:
        self.points: list[dict[str, Any]] = []
        self._judge, self._seconds, self._resumed = judge, 0.0, time.process_time()

    def mark(self, steps: int) -> None:
        self._seconds += time.process_time() - self._resumed
        self.points.append({"steps": steps, "cpu_seconds": self._seconds} | self._judge())
        self._resumed = time.process_time()

    def result(self, diverged: bool = False) -> dict[str, Any]:
        diverged |= not np.isfinite([point["score"] for point in self.points]).all()
        return {"status": "diverged" if diverged else "finished", "points": self.points}
