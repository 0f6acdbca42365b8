"""The adapter to Stable-Baselines3, with its own `DummyVecEnv` as the referee."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from tdgym.wrappers import vector
from tdgym.wrappers.sb3 import SB3VecEnv
from tests.helpers import both_kinds

CAR, TETRIS, BACKGAMMON = "tdgym/MountainCar-v0", "tdgym/Tetris-v0", "tdgym/Backgammon-v0"
every_mode = pytest.mark.parametrize("mode", list(AutoresetMode))


def assert_same_to_sb3(ours, theirs, masked):
    ours.seed(3), theirs.seed(3)
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for step in range(30):
        actions = np.full(ours.num_envs, step % 3)
        np.testing.assert_equal(ours.step(actions), tuple(map(list_or_same, theirs.step(actions))))
        if masked:
            np.testing.assert_array_equal(get_action_masks(ours), get_action_masks(theirs))


def list_or_same(part):
    return list(part) if isinstance(part, tuple) else part


@every_mode
@pytest.mark.parametrize("name", [CAR, TETRIS])
def test_the_adapter_gives_what_sb3s_own_vector_gives(name, mode):
    theirs = DummyVecEnv([partial(gym.make, name, 14)] * 3)
    for envs in both_kinds(name, mode, max_episode_steps=14):
        assert_same_to_sb3(SB3VecEnv(envs), theirs, name == TETRIS)


@pytest.mark.slow
def test_subprocesses_give_the_same():
    theirs = SubprocVecEnv([partial(gym.make, f"tdgym:{BACKGAMMON}", 14)])
    assert_same_to_sb3(SB3VecEnv(gym.make_vec(BACKGAMMON, max_episode_steps=14)), theirs, True)
    theirs.close()


def test_maskable_ppo_makes_only_legal_moves():
    envs = SB3VecEnv(vector.TetrisFeatures(gym.make_vec(TETRIS, 4, strict=True)))
    assert MaskablePPO("MlpPolicy", envs, n_steps=32, n_epochs=1).learn(256).num_timesteps == 256


@every_mode
def test_the_adapter_passes_on_the_statistics_of_episodes(mode):
    inner = gym.make_vec(CAR, 2, max_episode_steps=1, autoreset_mode=mode)
    envs = SB3VecEnv(gym.wrappers.vector.RecordEpisodeStatistics(inner))
    envs.reset()
    assert [info["episode"]["r"] for info in envs.step(np.zeros(2, int))[3]] == [-1, -1]
    assert not envs.has_attr("action_masks")
    assert SB3VecEnv(gym.make_vec("Taxi-v4", 2)).has_attr("action_masks")


def test_a_vector_that_cannot_reset_in_part_is_refused():
    with pytest.raises(ValueError, match="vectorization_mode='sync'"):
        SB3VecEnv(gym.make_vec("CartPole-v1", 2))


@pytest.mark.parametrize("kind", ["vector_entry_point", "sync", "async"])
def test_each_environment_is_reached_on_its_own(kind):
    ours, theirs = SB3VecEnv(gym.make_vec(CAR, 3, kind)), DummyVecEnv([partial(gym.make, CAR)] * 3)
    ours.set_attr("force", 0.01, indices=1)
    theirs.envs[1].unwrapped.force = 0.01
    for envs in (ours, theirs):
        envs.set_options([{}, {"low": -1, "high": -1}, {"state": (0, 0)}])
    assert_same_to_sb3(ours, theirs, False)
    assert ours.get_attr("state", [2, 1]) == theirs.get_attr("state", [2, 1])
    assert ours.env_method("get_wrapper_attr", "force") == [0.001, 0.01, 0.001]
    assert (ours.has_attr("force"), ours.has_attr("colour")) == (True, False)
    with pytest.raises(AttributeError, match="colour"):
        ours.get_attr("colour")
    ours.close()


@pytest.mark.parametrize("mode", ["human", "ansi", "rgb_array"])
def test_it_renders(mode):
    envs = SB3VecEnv(gym.make_vec(CAR, 2, render_mode=mode))
    envs.reset()
    assert np.shape(envs.render()) == {"human": (), "ansi": (2,), "rgb_array": (1080, 960, 3)}[mode]
    envs.close()


@every_mode
def test_observations_that_are_overwritten_and_the_counts_of_other_episodes_survive(mode):
    poles = gym.make_vec("CartPole-v1", 3, "sync", {"copy": False, "autoreset_mode": mode})
    ours = SB3VecEnv(gym.wrappers.vector.RecordEpisodeStatistics(poles))
    theirs = DummyVecEnv([lambda: Monitor(gym.make("CartPole-v1"))] * 3)

    def run(envs):
        envs.seed(0), envs.reset()
        steps = [envs.step(a) for a in np.random.default_rng(0).integers(2, size=(90, 3))]
        ends = [info for step in steps for info in step[3] if "episode" in info]
        lengths = [(info["terminal_observation"], info["episode"]["l"]) for info in ends]
        return [step[0] for step in steps], lengths

    np.testing.assert_equal(run(ours), run(theirs))


def test_wrappers_are_seen_and_those_that_a_reset_would_spoil_are_refused():
    poles = gym.make_vec("CartPole-v1", 2, "sync", wrappers=[Monitor])
    assert SB3VecEnv(poles).env_is_wrapped(Monitor) == [True, True]
    with pytest.raises(ValueError, match="VecNormalize"):
        SB3VecEnv(gym.wrappers.vector.NormalizeReward(poles))
