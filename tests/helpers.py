"""Environments and loops that several test files use."""

import os
import subprocess
import sys
from importlib.util import find_spec

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import tdgym  # noqa: F401
from benchmarks import gnubg
from tdgym.wrappers import StateAggregation, TileCoding

# By linear algebra, for ten groups on the 1000-state walk.
BEST_FIT = [-0.830, -0.652, -0.466, -0.279, -0.087, 0.093, 0.279, 0.466, 0.652, 0.830]
TD_FIXED_POINT = [-0.693, -0.481, -0.303, -0.146, -0.001, 0.122, 0.250, 0.388, 0.544, 0.731]


def slow(*values):
    """A case of a test that only `make test-slow` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def needs(module):
    """Skips a test on a Python for which a referee has no build. Elsewhere it must be there."""
    missing = sys.version_info >= (3, 15) and find_spec(module) is None
    return pytest.mark.skipif(missing, reason=f"{module} has no build for this Python yet")


needs_gnubg = pytest.mark.skipif(gnubg.PROGRAM is None, reason=gnubg.MISSING)


def start_python(code, folder=None, **variables):
    """Run code in a new process. A variable of None is unset."""
    merged = os.environ | {"NUMBA_CACHE_DIR": None} | variables
    environment = {name: value for name, value in merged.items() if value is not None}
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def python(code, folder=None, **variables):
    """The words that it prints."""
    process = start_python(code, folder, **variables)
    words = process.communicate()[0].split()
    assert process.returncode == 0
    return words


def car(**options):
    return TileCoding(gym.make("tdgym/MountainCar-v0", **options))


def walk(**options):
    return StateAggregation(gym.make("tdgym/RandomWalk-v0", **options))


def in_python(env):
    """The same environment, under a wrapper that the compiled loop does not know."""
    return gym.Wrapper(env)


class Spaces(gym.Env):
    """Random observations and rewards, in any spaces."""

    def __init__(self, observations, actions=2):
        self.observation_space = observations
        self.action_space = gym.spaces.Discrete(actions) if isinstance(actions, int) else actions

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward, ending = self.np_random.normal(), self.np_random.random()
        return self.observation_space.sample(), reward, ending < 0.005, ending > 0.995, {}


def by_hand(agent, steps, seed=0):
    """Run the standard loop, and return where it stopped."""
    env, ended = agent.env, False
    observation, info = env.reset(seed=seed)
    for _ in range(steps):
        if ended:
            observation, info = env.reset()
        action = agent.act(observation, info)
        observation, reward, terminated, truncated, info = env.step(action)
        agent.observe(observation, reward, terminated, truncated, info)
        ended = terminated or truncated
    return observation, info


def assert_same(one, other):
    """The two agents have learned exactly the same, from exactly the same episodes."""
    assert one.steps == other.steps
    np.testing.assert_array_equal(one.weights, other.weights)
    np.testing.assert_array_equal(one.history.returns, other.history.returns)
    np.testing.assert_array_equal(one.history.lengths, other.history.lengths)


def both_kinds(name, mode, wrappers=(), **arguments):
    """Three environments in our own vector, and three in Gymnasium's."""
    sync = gym.make_vec(name, 3, "sync", {"autoreset_mode": mode}, wrappers, **arguments)
    return gym.make_vec(name, 3, autoreset_mode=mode, **arguments), sync


def assert_alike(ours, theirs):
    """Two results of a vector's `reset` or `step` agree, in the infos that the second marks."""
    assert data_equivalence(ours[:-1], theirs[:-1], exact=True)
    ours, theirs = ours[-1], theirs[-1]
    for key in [key for key in theirs if key[0] != "_"]:
        marked = theirs[f"_{key}"]
        assert ours[f"_{key}"][marked].all()
        if key == "final_info":
            assert_alike([ours[key]], [theirs[key]])
        else:
            np.testing.assert_equal(list(ours[key][marked]), list(theirs[key][marked]))


def play_alike(ours, theirs, steps):
    """Play two vectors at random, and return how many episodes ended."""
    assert_alike(ours.reset(seed=7), theirs.reset(seed=7))
    ours.action_space.seed(0)
    endings = 0
    for _ in range(steps):
        actions = ours.action_space.sample()
        assert_alike(result := ours.step(actions), expected := theirs.step(actions))
        assert result[-1].keys() >= expected[-1].keys()
        ended = result[2] | result[3]
        endings += ended.sum()
        if ended.any() and ours.metadata["autoreset_mode"] is AutoresetMode.DISABLED:
            assert_alike(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
    return endings
