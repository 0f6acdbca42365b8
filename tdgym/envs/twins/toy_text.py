"""The tasks that play by their table `P`: FrozenLake, CliffWalking and Taxi."""

from typing import Any

import numpy as np

from tdgym.envs.base import State
from tdgym.envs.twins.twin import Twin, Unlike


def drawn(cumulative: Any, rng: np.random.Generator) -> int:
    """The first whose cumulative chance is above a draw, or else the first of all."""
    low, high, draw = 0, len(cumulative), rng.random()
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if cumulative[middle] > draw else (middle + 1, high)
    return low if low < len(cumulative) else 0


class ByTable(Twin):
    """Each of its arrays is by state, action and outcome."""

    def __init__(self, env: Any, terms: dict[str, Any]) -> None:
        super().__init__(env, terms)
        table = [outcomes for row in terms["P"] for outcomes in row]
        most, never = max(map(len, table)), (0.0, 0, 0.0, False)
        padded = np.array([outcomes + [never] * (most - len(outcomes)) for outcomes in table])
        chances, arrivals, rewards, endings = padded.transpose(2, 0, 1).reshape(
            4, len(terms["P"]), -1, most
        )
        if chances.min() < 0 or min(terms["start"]) < 0:
            raise Unlike("it has a chance below 0")
        self.chances, self.starts = chances.cumsum(axis=-1), np.cumsum(terms["start"])
        self.arrivals = np.ascontiguousarray(arrivals, np.int64)
        self.rewards = np.ascontiguousarray(rewards, np.float64)
        self.endings = np.ascontiguousarray(endings, np.bool_)

    @classmethod
    def terms(cls, env: Any) -> dict[str, Any]:
        states, actions = range(env.observation_space.n), range(env.action_space.n)
        table = [[[*map(tuple, row[a])] for a in actions] for row in map(env.P.__getitem__, states)]
        return {"P": table, "start": np.asarray(env.initial_state_distrib).tolist()}

    def blank_state(self) -> State:
        return np.zeros(1, np.int64)

    def start(self, state: State, rng: np.random.Generator) -> None:
        state[0] = drawn(self.starts, rng)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        at = state[0], action, drawn(self.chances[state[0], action], rng)
        state[0] = self.arrivals[at]
        return self.rewards[at], self.endings[at]

    def read(self, env: Any) -> State:
        return [env.s]

    def write(self, state: State, env: Any, action: Any) -> None:
        env.s, env.lastaction = int(state[0]), action

    def anywhere(self, state: State, rng: np.random.Generator) -> None:
        state[0] = rng.integers(len(self.starts))


class Taxi(ByTable):
    def __init__(self, env: Any, terms: dict[str, Any]) -> None:
        super().__init__(env, terms)
        self.legal = np.array([env.action_mask(s) for s in range(len(self.starts))], bool)

    @classmethod
    def terms(cls, env: Any) -> dict[str, Any]:
        if env.fickle_passenger:
            raise Unlike("its passenger is fickle")
        return super().terms(env) | {"map": (env.desc.tobytes(), [*env.locs])}

    def allow(self, state: State, legal: Any) -> None:
        for action in range(len(legal)):
            legal[action] = self.legal[state[0], action]
