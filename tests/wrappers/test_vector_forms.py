"""The encoders on vector environments."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import tdgym
from tdgym import wrappers
from tdgym.agents import Sarsa
from tdgym.wrappers import vector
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


@every_mode
@pytest.mark.slow
def test_masks_and_last_observations_come_through_a_list_of_infos(mode):
    def learned(wrap):
        games = gym.make_vec(TETRIS, 2, autoreset_mode=mode, width=4, height=8, strict=True)
        return Sarsa(wrap(games), seed=0).learn(300).weights

    listed, encoded = gym.wrappers.vector.DictInfoToList, vector.TetrisFeatures
    np.testing.assert_array_equal(learned(lambda envs: listed(encoded(envs))), learned(encoded))
    np.testing.assert_array_equal(learned(lambda envs: encoded(listed(envs))), learned(encoded))
