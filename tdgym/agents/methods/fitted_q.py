"""Fitted Q iteration: Q-learning as a series of regressions on stored transitions."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.agents.learning import pacing
from tdgym.agents.learning.divergence import MARGIN
from tdgym.agents.learning.history import History
from tdgym.agents.player import Place, Player
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.batch import Batch
from tdgym.agents.values.masks import checked_mask
from tdgym.envs.base import TaskEnv
from tdgym.errors import DivergenceError, LoadError
from tdgym.wrappers import layers
from tdgym.wrappers.encoder import input_space


class FittedQ(Player):
    """Learns action values from stored transitions, with any regressor.

        q(s, a) ← regression on r + γ max q(s', ·), over and over

    Each action has its own copy of the regressor, which sees standardised observations.

    Args:
        env: An environment with discrete actions.
        regressor: Anything with scikit-learn's `fit(X, y)` and `predict(X)`.
        gamma: The discount. By default a tdgym environment's own, and 0.99 on any other.
        epsilon: The chance of a random action in `collect`.
        seed: Fixes the transitions. Give the regressor its own `random_state`.

    Attributes:
        batch: The stored transitions.
        history: The episodes that `collect` played.
    """

    def __init__(
        self,
        env: layers.Env,
        regressor: Any,
        *,
        gamma: float | None = None,
        epsilon: float = 0.1,
        seed: int | None = None,
    ) -> None:
        if isinstance(regressor, type) or not (
            hasattr(regressor, "fit") and hasattr(regressor, "predict")
        ):
            raise TypeError(f"regressor must be an object with fit and predict, not {regressor!r}")
        input_space(env)
        self._space = layers.discrete_actions(env)
        self._env, self.regressor = env, regressor
        self.gamma = layers.discount(env, gamma)
        self.epsilon, self.seed = checks.fraction("epsilon", epsilon), checks.seed(seed)
        self.batch, self.history = Batch(env.observation_space, self._space), History(env)
        self._rng = np.random.default_rng(self.seed)
        self._predicting = self._rng.spawn(1)[0]
        self._models: dict[int, Any] = {}
        self._targets = np.zeros(0)
        self._iterations = 0

    def learn(
        self, steps: int, *, rounds: int = 5, iterations: int = 30, progress: bool = False
    ) -> Self:
        """`collect` so many steps in all, in rounds that each end with a `fit`."""
        steps, rounds = self.batch.room_for("steps", steps), checks.whole("rounds", rounds)
        checks.whole("iterations", iterations)
        with self._lock.learning():
            for share in np.diff(np.linspace(0, steps, min(rounds, steps) + 1).round()):
                self.collect(int(share)).fit(iterations, progress=progress)
        return self

    def collect(self, steps: int) -> Self:
        """Store the transitions of ε-greedy play from a reset. Before any `fit` it is random."""
        seed, ended = int(self._rng.integers(2**62)), True
        for step in range(self.batch.room_for("steps", steps)):
            if ended:
                observation, info = self.env.reset(seed=None if step else seed)
                total, length = 0.0, 0
            action = int(self._choose(observation, info.get("action_mask"), self._rng))
            before, outcome = self.batch.row(observation), self.env.step(action)
            observation, reward, terminated, truncated, info = outcome
            total = total + checks.reward(reward)
            length = length + 1
            ended = terminated or truncated
            with self._lock.burst():
                self.batch.add(before, action, *outcome)
                if ended:
                    self.history.add(total, length)
        return self

    def sample(self, transitions: int) -> Self:
        """Store single steps, of each action in turn, from uniformly drawn states.

        Play from the usual start may never find a reward, where this covers every state. And with
        the same states for all actions, their regressors err alike, so they compare well. It needs
        a tdgym environment, which can be started anywhere.
        """
        count = self.batch.room_for("transitions", transitions)
        if not isinstance(self.env.unwrapped, TaskEnv):
            raise ValueError(
                "sample needs a tdgym environment or a Task, to start anywhere: use collect"
            )
        states = copy.deepcopy(self.env.unwrapped.observation_space)
        states.seed(int(self._rng.integers(2**62)))
        self.env.reset(seed=int(self._rng.integers(2**62)))
        for number in range(count):
            if number % self._space.n == 0:
                state = states.sample()
            action = int(self._space.start + number % self._space.n)
            observation, _ = self.env.reset(options={"state": state})
            self.batch.add(self.batch.row(observation), action, *self.env.step(action))
        return self

    def fit(self, iterations: int = 100, *, progress: bool = False) -> Self:
        """Back up all the stored transitions so many times. Each time looks one step further."""
        iterations = checks.whole("iterations", iterations)
        if not len(self.batch):
            raise ValueError("there are no transitions to fit: call collect or sample first")
        data = self.batch.arrays()
        greatest_reward = np.abs(data["reward"]).max() or np.inf  # no scale until one is seen
        with pacing.progress_bar(progress, "fitting", iterations, "iterations") as report:
            for done in range(iterations):
                best = np.where(data["legal_next"], self._q(data["x_next"]), -np.inf).max(axis=1)
                targets = data["reward"] + self.gamma * np.where(data["terminated"], 0, best)
                horizon = np.sum(self.gamma ** np.arange(self._iterations + 1))
                # A few large observations have large values, but divergence spreads to the rest.
                usual = np.quantile(np.abs(targets), 0.99, method="lower")
                if not (usual <= MARGIN * greatest_reward * horizon and np.isfinite(targets).all()):
                    raise DivergenceError(
                        f"the values diverged at iteration {self._iterations:,}: use a regressor "
                        "that averages its targets, such as trees or nearest neighbours"
                    )
                with self._lock.burst():
                    self._regress(data, targets)
                    self._iterations += 1
                report(done + 1)
        return self

    def _regress(self, data: dict[str, NDArray[Any]], targets: NDArray[np.float64]) -> None:
        x, actions = data["x"][: len(targets)], data["action"][: len(targets)]
        mean, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
        models = {action: copy.deepcopy(self.regressor) for action in np.unique(actions).tolist()}
        for action, model in models.items():
            model.fit((x[actions == action] - mean) / spread, targets[actions == action])
        self._models, self._targets, self._mean, self._spread = models, targets, mean, spread

    def _q(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        q = np.zeros((len(rows), int(self._space.n)))
        for action, model in self._models.items():
            q[:, action] = np.ravel(model.predict((rows - self._mean) / self._spread))
        return q

    def q_values(self, observation: Any) -> NDArray[np.float64]:
        """The value of each action, along the last axis, for an observation or a batch."""
        rows, batch_shape = self.batch.rows(observation)
        return self._q(rows).reshape(*batch_shape, -1)

    def value(self, observation: Any, action_masks: Any = None) -> Any:
        """The value of the best legal action, for an observation or a batch."""
        q = self.q_values(observation)
        legal = True if action_masks is None else checked_mask(action_masks, q.shape)
        return np.where(legal, q, -np.inf).max(axis=-1)

    def _actions(self, observations: Any, masks: Any, explore: bool) -> NDArray[np.int64]:
        return self._choose(observations, masks, self._predicting if explore else None)

    def _choose(
        self, observation: Any, mask: Any, rng: np.random.Generator | None
    ) -> NDArray[np.int64]:
        q = self.q_values(observation)
        legal = True if mask is None else checked_mask(mask, q.shape)
        q = np.where(legal, q, -np.inf)
        if rng is not None:
            exploring = rng.random((*q.shape[:-1], 1)) < self.epsilon
            candidates = legal & (exploring | (q == q.max(axis=-1, keepdims=True)))
            q = np.where(candidates, rng.random(q.shape), -1)
        return np.asarray(q.argmax(axis=-1) + self._space.start)

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor arguments, besides the environment and the regressor."""
        return {"gamma": self.gamma, "epsilon": self.epsilon, "seed": self.seed}

    @classmethod
    def load(cls, path: Place, regressor: Any, env: layers.Env | str | None = None) -> Self:  # type: ignore[override]
        """Open a saved agent, and fit a regressor, which no file holds, to its last targets."""
        agent = cls._opened(path, env, None, regressor)
        if len(agent._targets):
            agent._regress(agent.batch.arrays(), agent._targets)
        return agent

    @classmethod
    def _arguments(cls, archive: Archive, given: tuple[Any, ...]) -> tuple[Any, ...]:
        if not given:
            raise LoadError(
                "a FittedQ needs its regressor again: use FittedQ.load(path, regressor)"
            )
        return given

    def _write(self, archive: Archive) -> None:
        archive.about["generator"] = self._rng.bit_generator.state
        archive.arrays |= {"targets": self._targets, "iterations": self._iterations}
        self.batch.save(archive)
        self.history.save(archive)

    def _read(self, archive: Archive) -> None:
        self._rng.bit_generator.state = archive.about["generator"]
        self.batch.load(archive)
        self.history.load(archive)
        self._iterations = archive.number("iterations", int, low=0, high=10**7)
        self._targets = archive.array("targets", np.float64, (None,))
        checks.whole("the number of targets", len(self._targets), 0, len(self.batch))
