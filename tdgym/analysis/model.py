"""A finite task as matrices."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.wrappers import NormalizeReward
from numpy.typing import NDArray
from scipy import sparse

from tdgym import checks
from tdgym.envs.model import identity
from tdgym.envs.task import Task
from tdgym.wrappers import Encoder, layers
from tdgym.wrappers.layers import Env

type Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Model:
    """Row s * n_actions + a of each part belongs to state s and action a.

    Attributes:
        moves: A sparse matrix: the chance of going on from each state, without terminating.
        rewards: The expected reward.
        endings: The chance of terminating.
        start: The chance of starting in each state, if the environment says.
    """

    n_states: int
    n_actions: int
    moves: Any
    rewards: Array
    endings: Array
    start: Array | None


_MODELS: dict[Any, Model] = {}
_KEPT = 8


def model(env: Env) -> Model:
    """The model of an environment."""
    checks.single_env(env)
    for layer in layers.wrappers(env):
        if isinstance(layer, gym.RewardWrapper | gym.ActionWrapper | NormalizeReward):
            raise ValueError(f"the environment's model does not include {type(layer).__name__}")
    core = env.unwrapped
    if not isinstance(core, Task):
        return _read(core)
    # Tabulating its rules takes far longer than most questions about them.
    if (key := identity(core)) not in _MODELS:
        if len(_MODELS) == _KEPT:
            _MODELS.clear()
        _MODELS[key] = _read(core)
    return _MODELS[key]


def _read(core: Env) -> Model:
    states, actions, table = core.observation_space, core.action_space, getattr(core, "P", None)
    if table is None or not (isinstance(states, Discrete) and isinstance(actions, Discrete)):
        hint = ". A Task has one if its state is its observation, and it has no mask"
        raise ValueError(
            f"exact answers need a finite task with a table P[state][action] of (probability, next "
            f"state, reward, terminated), which {type(core).__name__} is not"
            + hint
            * isinstance(core, Task)
        )
    n, k, first = int(states.n), int(actions.n), int(states.start)
    lists = [table[first + s][int(actions.start) + a] for s in range(n) for a in range(k)]
    rows = np.repeat(np.arange(n * k), [len(outcomes) for outcomes in lists])
    flat = [outcome for outcomes in lists for outcome in outcomes]
    chance, arrival, reward, ended = checks.numbers("P's outcomes", flat, (None, 4)).T
    arrival = arrival.astype(int) - first
    if chance.min() < 0 or not np.allclose(np.bincount(rows, chance, n * k), 1):
        raise ValueError(
            "the probabilities in each P[state][action] must be at least 0 and sum to 1"
        )
    if arrival.min() < 0 or arrival.max() >= n:
        raise ValueError(f"P leads to a state outside {states}")

    moves = sparse.csr_array((chance * (1 - ended), (rows, arrival)), shape=(n * k, n))
    moves.eliminate_zeros()
    start = getattr(core, "initial_state_distrib", None)
    if start is not None:
        start = checks.numbers("initial_state_distrib", start, (n,))
    rewards, endings = (np.bincount(rows, chance * part, n * k) for part in (reward, ended))
    return Model(n, k, moves, np.asarray(rewards, float), np.asarray(endings, float), start)


def observations(env: Env) -> Any:
    """What the wrapped environment shows for each state."""
    states = env.unwrapped.observation_space
    assert isinstance(states, Discrete)
    seen: Any = states.start + np.arange(states.n)
    for layer in layers.wrappers(env):
        if isinstance(layer, Encoder) and type(layer).observation is Encoder.observation:
            seen = layer.encode(seen)
        elif isinstance(layer, gym.ObservationWrapper):
            seen = [layer.observation(one) for one in seen]
        elif layer.observation_space != layer.env.observation_space:
            raise ValueError(f"{type(layer).__name__} must be an ObservationWrapper to be analysed")
    return seen
