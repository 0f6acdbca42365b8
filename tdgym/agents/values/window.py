"""The steps that a method is waiting to learn from: the last n, or a whole episode."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.agents.learning.learner import Transition
from tdgym.agents.saving.archive import Archive
from tdgym.agents.values.features import Features, FeatureSpace
from tdgym.agents.values.weights import Linear
from tdgym.wrappers.observations import Observations

FIRST_ROOM = 16


class Waiting(jit.Variables):
    first: int
    end: int


@jit.trusted
class Trajectory(NamedTuple):
    """A ring of steps, whose room is a power of two."""

    values: Linear
    gamma: float
    lam: float
    n: int
    n_actions: int
    x: Features
    waiting: Waiting
    observations: NDArray[Any]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    returns: NDArray[np.float64]

    def update(self, step: Transition, action: int, v_next: float, alpha: float) -> float:
        """Add a step, and learn from those whose returns it completes. Returns the worst error."""
        waiting, ended = self.waiting, step.terminated or step.truncated
        row = self.row(waiting.end)
        step.x.write(self.observations[row])
        self.actions[row], self.rewards[row] = action, step.reward
        waiting.end += 1
        if not ended and waiting.end - waiting.first < self.n:
            return 0.0

        G = v_next
        for t in range(waiting.end - 1, waiting.first - 1, -1):
            G = self.returns[self.row(t)] = self.rewards[self.row(t)] + self.gamma * G
            if self.lam < 1:
                G = (1 - self.lam) * self.recall(t) + self.lam * G

        worst = 0.0
        for t in range(waiting.first, waiting.end if ended else waiting.first + 1):
            error = self.returns[self.row(t)] - self.recall(t)
            self.values.add(alpha * error, self.x, self.actions[self.row(t)])
            waiting.first += 1
            if not abs(error) <= abs(worst):
                worst = error
        return worst

    def row(self, t: int) -> np.uint64:
        return np.uint64(t & (len(self.rewards) - 1))

    def recall(self, t: int) -> float:
        """Make `x` the features at step t, and return the value of that step."""
        self.x.read(self.observations[self.row(t)])
        return self.values.value(self.x, self.actions[self.row(t)])

    def forget(self) -> None:
        self.waiting.first = self.waiting.end = 0

    def full(self) -> bool:
        return self.waiting.end - self.waiting.first == len(self.rewards)

    def grown(self) -> Self:
        """The same with more room, which only Python can allocate."""
        return self._holding(**self._contents())

    def save(self, archive: Archive) -> None:
        archive.put("trajectory", **self._contents())

    def loaded(self, archive: Archive) -> Self:
        rewards = archive.array("trajectory.rewards", np.float64, (None,))
        actions = archive.array(
            "trajectory.actions", np.int64, rewards.shape, 0, self.n_actions - 1
        )
        shape = len(rewards), self.observations.shape[1]
        observations = archive.array("trajectory.observations", self.observations.dtype, shape)
        read = jit.bind(type(self.x).read, self.x, self.observations[0])
        if not all(map(read, observations)):
            raise ValueError("trajectory.observations holds an impossible value")
        return self._holding(observations=observations, actions=actions, rewards=rewards)

    def _contents(self) -> dict[str, NDArray[Any]]:
        rows = np.arange(self.waiting.first, self.waiting.end) % len(self.rewards)
        return {name: getattr(self, name)[rows] for name in ("observations", "actions", "rewards")}

    def _holding(self, **contents: NDArray[Any]) -> Self:
        steps = len(contents["rewards"])
        room = max(FIRST_ROOM, 2 ** steps.bit_length())
        padded: dict[str, Any] = {
            name: np.concatenate([rows, np.zeros((room - steps, *rows.shape[1:]), rows.dtype)])
            for name, rows in contents.items()
        }
        return self._replace(waiting=Waiting(end=steps), returns=np.zeros(room), **padded)


def empty(
    values: Linear, gamma: float, features: FeatureSpace, n: int = 2**62, lam: float = 1.0
) -> Trajectory:
    observations = np.tile(Observations(features.space).blank(), (FIRST_ROOM, 1))
    actions, (rewards, returns) = np.zeros(FIRST_ROOM, np.int64), np.zeros((2, FIRST_ROOM))
    rules = gamma, lam, n, features.n_actions
    return Trajectory(
        values, *rules, features.blank(), Waiting(), observations, actions, rewards, returns
    )
