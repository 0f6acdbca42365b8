import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import tdgym
from tdgym.agents import AfterstateTD, Sarsa
from tdgym.wrappers import AfterstateFeatures, TesauroFeatures
from tests.backgammon_turns import lone_env, turns
from tests.helpers import assert_same, in_python


def backgammon(**arguments):
    return gym.make("tdgym/Backgammon-v0", **arguments)


def by_the_book(position, turn):
    sides = position.mover, position.opponent
    points = [[n >= 1, n >= 2, n >= 3, max(n - 3, 0) / 2] for side in sides for n in side[:24]]
    bar, off = [side[24] / 2 for side in sides], [(15 - sum(side)) / 15 for side in sides]
    return np.float32([*np.ravel(points), *bar, *off, turn, not turn])


def test_the_198_inputs_and_each_moves_row():
    lone = lone_env()
    standing, moved = TesauroFeatures(backgammon()), AfterstateFeatures(backgammon(gammons=True))
    for at, dice in turns(300):
        observation, info = lone.reset(options={"position": at, "dice": dice})
        if lone.passed:
            continue
        features, rows = standing.observation(observation), moved.observation(observation)
        np.testing.assert_array_equal(features, [*by_the_book(at, True), *observation[50:]])
        np.testing.assert_array_equal(rows[:, -2], info["action_mask"])
        for action in np.flatnonzero(info["action_mask"]):
            lone.reset(options={"position": at, "dice": dice})
            over = lone.step(action)[2]
            expected = by_the_book(lone.position, not lone.passed) * (not over)
            np.testing.assert_array_equal(rows[action], [*expected, lone.points, 1, over])


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize("encoder", [TesauroFeatures, AfterstateFeatures])
def test_passes_the_checker_and_takes_anything_in_the_space(encoder):
    env = encoder(backgammon())
    check_env(env, skip_render_check=True)
    raw = [env.env.observation_space.sample() for _ in range(50)]
    assert all(features in env.observation_space for features in env.encode(raw))


def test_the_dice_can_be_left_out():
    assert TesauroFeatures(backgammon(), dice=False).reset()[0].shape == (198,)


@pytest.mark.parametrize(
    ("make", "encoder"), [(AfterstateTD, AfterstateFeatures), (Sarsa, TesauroFeatures)]
)
@pytest.mark.slow
def test_both_loops_and_a_saved_copy_learn_alike(make, encoder, tmp_path):
    compiled = make(encoder(backgammon(strict=True)), seed=0)
    python = make(in_python(encoder(backgammon(strict=True))), seed=0).learn(1500)
    compiled.learn(555).save(tmp_path / "agent.npz")
    assert compiled.loop.compiled
    assert python.weights.any()
    assert_same(tdgym.load(tmp_path / "agent.npz").learn(945), python)


def test_a_python_opponent_takes_the_python_loop():
    agent = AfterstateTD(AfterstateFeatures(backgammon(opponent=print)))
    assert "opponent is a Python function" in agent.loop.reason


@pytest.mark.slow
def test_linear_afterstate_values_beat_the_random_opponent():
    for seed in range(3):
        agent = AfterstateTD(AfterstateFeatures(backgammon()), seed=seed).learn(episodes=1500)
        assert agent.evaluate(300).returns.mean() > 0.9
