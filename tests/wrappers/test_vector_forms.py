"""The encoders on vector environments, and the adapter to Stable-Baselines3."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import tdgym
from tdgym import wrappers
from tdgym.agents import Sarsa
from tdgym.wrappers import vector
from tdgym.wrappers.sb3 import SB3VecEnv
from tests.helpers import both_kinds, play_alike

CAR, TETRIS, BACKGAMMON = "tdgym/MountainCar-v0", "tdgym/Tetris-v0", "tdgym/Backgammon-v0"
every_mode = pytest.mark.parametrize("mode", list(AutoresetMode))


def test_every_encoder_has_a_vector_form():
    assert {name: getattr(vector, name).args[0] for name in wrappers.ENCODERS} == wrappers.ENCODERS


@every_mode
@pytest.mark.parametrize(
    ("name", "encoder"),
    [
        (CAR, "TileCoding"),
        ("tdgym/RandomWalk-v0", "StateAggregation"),
        ("tdgym/Baird-v0", "FeatureTable"),
        (TETRIS, "AfterstateFeatures"),
        (BACKGAMMON, "TesauroFeatures"),
    ],
)
def test_it_gives_what_single_encoders_give(name, encoder, mode):
    ours, sync = both_kinds(name, mode, [wrappers.ENCODERS[encoder]], max_episode_steps=9)
    ours = getattr(vector, encoder)(ours)
    assert ours.observation_space == sync.observation_space
    assert play_alike(ours, sync, 30) >= 9


def test_it_encodes_other_peoples_vectors():
    box = {"low": -3, "high": 3, "order": 2}
    ours = vector.Fourier(gym.make_vec("CartPole-v1", 4), **box)
    raw = gym.make_vec("CartPole-v1", 4).reset(seed=0)[0]
    expected = wrappers.Fourier(gym.make("CartPole-v1"), **box).encode(raw)
    np.testing.assert_array_equal(ours.reset(seed=0)[0], expected)
    with pytest.raises(TypeError, match=r"tdgym\.wrappers\.vector"):
        wrappers.TileCoding(ours)


def test_an_agent_learns_as_from_sync_and_saves(tmp_path):
    ours, sync = both_kinds(CAR, AutoresetMode.NEXT_STEP, [wrappers.TileCoding])
    agent = Sarsa(vector.TileCoding(ours), seed=0).learn(3000).learn(3000)
    np.testing.assert_array_equal(agent.weights, Sarsa(sync, seed=0).learn(agent.steps).weights)
    agent.save(tmp_path / "agent.npz")
    assert isinstance(tdgym.load(tmp_path / "agent.npz").env, wrappers.TileCoding)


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
