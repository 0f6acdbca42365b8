"""A Tetris player with fixed weights."""

from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdgym import checks, splitmix
from tdgym.agents.agent import overrides
from tdgym.agents.evaluation import episodes as evaluation
from tdgym.agents.evaluation.chooser import Actor, Player
from tdgym.agents.learning.locking import LearningLock
from tdgym.agents.plain import Savable
from tdgym.agents.policies.choices import Best, new_ranking
from tdgym.agents.policies.masks import SeenMasks
from tdgym.agents.saving import description, opening
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values import rows
from tdgym.agents.values import weights as linear
from tdgym.agents.values.features import FeatureSpace
from tdgym.wrappers import layers
from tdgym.wrappers.observations import Observations

LARGEST_WEIGHT = 1e100  # so that no score can fall as low as that of a losing move


class Controller(Savable):
    """Takes the placement whose features score highest, and never loses if it need not.

    Args:
        env: Tetris under `AfterstateFeatures`.
        weights: One for each feature.
        values: Take the weights as a value function instead: choose the most lines plus value,
            where a losing move is worth what its features say: by default, 0.
    """

    def __init__(self, env: layers.Env, weights: ArrayLike, *, values: bool = False) -> None:
        checks.single_env(env)
        self._lock = LearningLock()
        self._env, self._values = env, checks.flag("values", values)
        self._reading = rows.AFTERSTATE_VALUES if values else rows.NEVER_LOSING
        self._n_actions = int(layers.discrete_actions(env).n)
        self._features = FeatureSpace(env.observation_space, self._n_actions, self._reading)
        self._linear = linear.zeros(self._features.size)
        self._player = self._new_player()
        self._assign(weights)

    @property
    def weights(self) -> NDArray[np.float64]:
        """A read-only copy. Assign to this to change them."""
        weights = self._linear.weights()
        weights.flags.writeable = False
        return weights

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self._replace_weights(weights)

    @property
    def values(self) -> bool:
        """Whether the weights are a value function."""
        return self._values

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor arguments, besides the environment and the weights."""
        return {"values": self._values}

    def act(self, observation: Any, info: dict[str, Any] | None = None) -> int:
        return self._player.act(observation, (info or {}).get("action_mask"), False)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[NDArray[np.int64], Any]:
        return self._player.actions(observation, action_masks, False), state

    def q_values(self, observation: Any) -> NDArray[np.float64]:
        """The score of each action, or -inf where it is illegal, for an observation or a batch."""
        return self._player.values(observation, self._n_actions)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything to one .npz file, replacing an earlier file only once it is whole."""
        archive = opening.begin(self, description.describe(self.env))
        with self._lock.paused():
            self._write(archive)
        archive.write(path)

    @classmethod
    def restored(cls, archive: Archive, env: layers.Env) -> Self:
        return cls(
            env, archive.array("weights", np.float64, (None,)), **opening.settings_in(archive, cls)
        )

    def _checked(self, name: str, weights: ArrayLike) -> NDArray[np.float64]:
        given = checks.numbers(name, weights, (self._features.size,))
        if np.abs(given).max() > LARGEST_WEIGHT:
            raise ValueError(f"{name} must be at most {LARGEST_WEIGHT:g} in size")
        return given

    def _assign(self, weights: ArrayLike) -> None:
        self._linear.assign(self._checked("weights", weights))

    def _replace_weights(self, weights: ArrayLike) -> None:
        self._assign(weights)

    def _write(self, archive: Archive) -> None:
        archive.arrays["weights"] = self.weights

    def _players(self) -> evaluation.NewPlayer | None:
        return None if overrides(self, Controller, "predict") else self._new_player

    def _new_player(self) -> Player:
        ranking, space = new_ranking(self._linear, self._n_actions), self.env.observation_space
        policy = Best(ranking, ranking.legal, splitmix.Random(np.zeros(1, np.uint64)))
        actor = Actor(self._linear, policy, self._features.blank())
        return Player(actor, Observations(space), 0, SeenMasks(space, self._n_actions, False))
