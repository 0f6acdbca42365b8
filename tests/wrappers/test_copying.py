"""Every wrapper, alone or on a vector, goes on alike after being copied in mid-episode."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from tdgym import wrappers
from tdgym.wrappers import vector

CAR, TETRIS, BACKGAMMON = (f"tdgym/{name}-v0" for name in ("MountainCar", "Tetris", "Backgammon"))
TASKS = {name: [CAR] for name in wrappers.ENCODERS} | {
    "AfterstateFeatures": [TETRIS, BACKGAMMON],
    "FeatureTable": ["tdgym/Baird-v0"],
    "TesauroFeatures": [BACKGAMMON],
    "TetrisFeatures": [TETRIS],
}
ARGUMENTS = {"Join": [[wrappers.Rescale, wrappers.StateAggregation]], "Clustering": [8, 300]}
pytestmark = pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name, tasks in TASKS.items() for task in tasks]
)


def trace(env, action):
    return [env.step(action)[:2] for _ in range(4)]


def assert_copies_go_on_alike(env, action):
    env.reset(seed=1)
    trace(env, action)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = trace(env, action)
    for twin in twins:
        np.testing.assert_equal(trace(twin, action), expected)


def test_alone(name, task):
    env = wrappers.ENCODERS[name](gym.make(task), *ARGUMENTS.get(name, ()))
    assert_copies_go_on_alike(env, 0)
    remade = gym.make(EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(*((one.reset(seed=2)[0], trace(one, 0)) for one in (remade, env)))


def test_on_a_vector(name, task):
    envs = getattr(vector, name)(gym.make_vec(task, 2), *ARGUMENTS.get(name, ()))
    assert_copies_go_on_alike(envs, np.zeros(2, int))
