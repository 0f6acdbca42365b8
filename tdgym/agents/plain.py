"""The agents' interface, for players that have no part in the compiled learning loop."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tdgym.agents.evaluation import episodes as evaluation
from tdgym.agents.evaluation.scores import Evaluation
from tdgym.agents.saving import opening
from tdgym.agents.saving.archive import Archive
from tdgym.settings import Settled
from tdgym.wrappers import layers


class PlainAgent(ABC):
    """Plays in the standard loop, under `evaluate`, and under SB3's `evaluate_policy`.

    A subclass gives `act` and `predict`, and `observe` if it learns.
    """

    def __init__(self, env: layers.Env) -> None:
        self._env = env

    @property
    def env(self) -> Any:
        """The environment whose observations it takes."""
        return self._env

    @abstractmethod
    def act(self, observation: Any, info: dict[str, Any] | None = None) -> int:
        """The action to take."""

    def observe(  # noqa: B027
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any = None
    ) -> None:
        """Take what `env.step` returned, and learn nothing from it."""

    @abstractmethod
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[NDArray[np.int64], Any]:
        """Actions for an observation or a batch, as from a Stable-Baselines3 model."""

    def evaluate(
        self,
        episodes: int = 100,
        seed: int | None = 0,
        *,
        env: layers.Env | None = None,
        max_steps: int | None = None,
        workers: int = 1,
        progress: bool = False,
    ) -> Evaluation:
        """Play some games, as `Agent.evaluate` does."""
        return evaluation.evaluate(
            *(self.env, self._players(), self.predict, False, episodes, seed),
            env=env,
            max_steps=max_steps,
            workers=workers,
            progress=progress,
        )

    def _players(self) -> evaluation.NewPlayer | None:
        """What makes a player for the compiled loop, unless play must go through `predict`."""
        return None


class Savable(Settled, PlainAgent):
    """One that `tdgym.load` can open."""

    @property
    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The constructor arguments that make one like it, besides the environment."""

    @abstractmethod
    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to one .npz file, replacing an earlier file only once it is whole."""

    @classmethod
    @abstractmethod
    def restored(cls, archive: Archive, env: layers.Env) -> Self:
        """The one in an opened file."""

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        env: layers.Env | str | None = None,
        *,
        render_mode: str | None = None,
    ) -> Self:
        """Open a saved one, as `Agent.load` does."""
        player: Self = opening.load(cls, path, env, render_mode)
        return player

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"
