"""`evaluate` judges the agent on the task and the features that it learned, or refuses."""

import signal
import threading
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, RescaleObservation

import tdgym
from tdgym.agents import TD, AfterstateTD, CrossEntropy, Sarsa
from tdgym.wrappers import AfterstateFeatures, FeatureTable, TileCoding, vector
from tests.helpers import car, in_python, walk

CAR = "tdgym/MountainCar-v0"
tiles = partial(TileCoding, low=-3, high=3)


@pytest.fixture
def signalled():
    """Starts a shower of signals, whose handler lets the program go on."""
    before = signal.signal(signal.SIGTERM, lambda *_: None)
    timers = [threading.Timer(t, signal.raise_signal, [signal.SIGTERM]) for t in (0.01, 0.05)]
    yield lambda: [timer.start() for timer in timers]
    for timer in timers:
        timer.join()
    signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize(
    "work",
    [
        lambda: TD(walk(), seed=0).evaluate(8000).lengths,
        lambda: Sarsa(car(), seed=0).repeat(100, 50).lengths,
        lambda: CrossEntropy(tetris(), games=20, seed=0).learn(iterations=1).weights,
    ],
    ids=["evaluate", "repeat", "iterate"],
)
def test_a_signal_that_is_handled_changes_nothing(work, signalled):
    expected = work()
    signalled()
    np.testing.assert_array_equal(work(), expected)


def tetris():
    return AfterstateFeatures(gym.make("tdgym/Tetris-v0", height=10))


def test_overflowed_weights_play_as_in_python():
    agent = AfterstateTD(tetris())
    agent._linear.w[:] = np.nan  # as check_divergence=False can leave them
    ours, theirs = agent.evaluate(5), agent.evaluate(5, env=in_python(tetris()))
    np.testing.assert_equal(vars(ours), vars(theirs))


def test_an_observation_that_cannot_be_used_is_refused():
    with np.errstate(over="ignore"):
        agent = TD(FeatureTable(gym.make("tdgym/Baird-v0"), np.full((7, 2), 1e200)), 0.1)
    with pytest.raises(ValueError, match="the observation"):
        agent.evaluate(2)


def test_a_vectors_running_statistics_are_used(tmp_path):
    envs = gym.wrappers.vector.NormalizeObservation(gym.make_vec(CAR, 4))
    agent = Sarsa(vector.Encoded(tiles, envs), seed=0).learn(40_000)
    expected = agent.evaluate(5, max_steps=500)
    assert not expected.truncated.any()
    agent.save(tmp_path / "agent.npz")
    loaded = tdgym.load(tmp_path / "agent.npz", tiles(NormalizeObservation(gym.make(CAR))))
    np.testing.assert_array_equal(loaded.evaluate(5, max_steps=500).returns, expected.returns)


def test_statistics_in_other_processes_are_asked_for():
    envs = gym.make_vec(CAR, 1, "async", wrappers=[NormalizeObservation, tiles])
    agent, twin = Sarsa(envs).learn(10), tiles(NormalizeObservation(gym.make(CAR)))
    for env, cause in [(None, "pass one as env="), (twin, "obs_rms from training")]:
        with pytest.raises(ValueError, match=cause):
            agent.evaluate(env=env)
    (twin.env.obs_rms,) = envs.get_attr("obs_rms")
    envs.close()
    assert agent.evaluate(1, env=twin, max_steps=3).returns == [-3]


def test_the_encoder_under_a_vectors_reward_wrapper_is_compared():
    agent = Sarsa(gym.wrappers.vector.ClipReward(vector.TileCoding(gym.make_vec(CAR, 2)), -1))
    assert agent.evaluate(1, env=car(), max_steps=3).returns == [-3]
    with pytest.raises(ValueError, match="TileCoding has low"):
        agent.evaluate(env=tiles(gym.make(CAR)))


def test_the_bounds_of_someone_elses_wrapper_are_compared():
    one, other = (RescaleObservation(gym.make(CAR), np.float32(0), np.float32(n)) for n in (1, 9))
    with pytest.raises(ValueError, match="RescaleObservation has high"):
        Sarsa(one).evaluate(env=other)


def test_normalised_rewards_are_frozen():
    agent = Sarsa(NormalizeReward(car()), seed=0).learn(300)
    assert np.ptp(agent.evaluate(4, max_steps=20).returns) == 0


class Rebuilt(gym.Env, gym.utils.EzPickle):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self):
        gym.utils.EzPickle.__init__(self)
        self.prize = 1

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.prize, True, False, {}


def test_a_copy_keeps_the_numbers_set_since_construction():
    env = Rebuilt()
    env.prize = 5
    assert TD(env).evaluate(1).returns == [5]
