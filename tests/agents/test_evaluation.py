"""`evaluate` judges the agent on the task and the features that it learned, or refuses."""

import signal
import threading
from functools import partial

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.wrappers import (
    NormalizeObservation,
    NormalizeReward,
    RecordVideo,
    RescaleObservation,
    TransformReward,
)
from imageio_ffmpeg import count_frames_and_secs
from stable_baselines3.common.monitor import Monitor, load_results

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
@pytest.mark.slow
def test_a_signal_that_is_handled_changes_nothing(work, signalled):
    expected = work()
    signalled()
    np.testing.assert_array_equal(work(), expected)


def tetris():
    return AfterstateFeatures(gym.make("tdgym/Tetris-v0", height=10))


def test_overflowed_weights_play_as_in_python():
    agent = AfterstateTD(tetris())
    agent._store.w[:] = np.nan  # as check_divergence=False can leave them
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


def test_running_statistics_are_lent_only_for_the_evaluation():
    agent, arena = Sarsa(NormalizeObservation(gym.make(CAR))), NormalizeObservation(gym.make(CAR))
    for _ in range(2):
        agent.learn(50).evaluate(1, env=arena, max_steps=3)
    assert (arena.obs_rms.count < 1, arena.update_running_mean) == (True, True)


class Prize(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(1)

    def __init__(self):
        self.prize, self.paid = [1], 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.paid = self.prize[0]
        return 0, self.paid, True, False, {}


class Rebuilt(Prize, gym.utils.EzPickle):
    def __init__(self):
        gym.utils.EzPickle.__init__(self)
        super().__init__()
        self.simulator = threading.Lock()  # which cannot be copied


@pytest.mark.parametrize("kind", [Prize, Rebuilt])
@pytest.mark.parametrize("prize", [np.array([5.0]), {0: 5}, pygame.Vector2(5, 0)])
def test_a_copy_keeps_whatever_has_been_set(kind, prize):
    env = kind()
    env.prize, env.clock = prize, pygame.time.Clock()
    assert TD(env).evaluate(2, workers=2).returns.tolist() == [5, 5]
    assert TD(env).repeat(1, 1).returns.tolist() == [[5]]
    assert env.paid == 0


def test_a_wrappers_function_reads_the_copy():
    core = Prize()
    scope = {"core": core}
    for read in (lambda _: core.paid, lambda _, c=core: c.paid, eval("lambda _: core.paid", scope)):
        assert TD(TransformReward(core, read)).evaluate(2, workers=2).returns.tolist() == [1, 1]


def test_a_monitor_logs_only_the_episodes_that_it_is_given(tmp_path):
    def monitored(name):
        (tmp_path / name).mkdir()
        return Monitor(car(max_episode_steps=5), f"{tmp_path}/{name}/", allow_early_resets=False)

    with monitored("train") as env, monitored("test") as arena:
        agent = Sarsa(env)
        assert agent.repeat(2, 2).lengths.sum() == 20
        assert agent.learn(22).evaluate(3, workers=2).returns.tolist() == [-5] * 3
        agent.evaluate(30, env=arena, workers=2)
    assert [len(load_results(f"{tmp_path}/{name}")) for name in ("train", "test")] == [4, 30]


def test_each_evaluation_films_under_names_of_its_own(tmp_path):
    inner = car(max_episode_steps=3, render_mode="rgb_array")
    with RecordVideo(inner, f"{tmp_path}/films", lambda n: True, name_prefix="car") as env:
        agent = Sarsa(env).learn(4)
        agent.evaluate(2, workers=2), agent.evaluate(1)
    names = (
        "episode-0 episode-1 evaluation-1-episode-0 evaluation-1-episode-1 evaluation-2-episode-0"
    )
    films = sorted(tmp_path.glob("films/*"))
    assert [film.stem for film in films] == [f"car-{name}" for name in names.split()]
    assert [count_frames_and_secs(film)[0] for film in films] == [4, 2, 4, 4, 4]
