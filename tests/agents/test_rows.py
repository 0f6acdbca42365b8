"""Agents on observations with a row for each action, and on the games' masks."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import tdgym
from tdgym.agents import TD, AfterstateTD, ExpectedSarsa, NeuralSarsa, NStepSarsa, QLearning, Sarsa
from tdgym.wrappers import ActionRows, AfterstateFeatures, TetrisFeatures
from tests.helpers import Spaces, assert_same, in_python


def tetris(encoder=AfterstateFeatures, **arguments):
    return encoder(
        gym.make("tdgym/Tetris-v0", strict=True, **{"height": 8, "width": 4, **arguments})
    )


@pytest.mark.parametrize(
    ("make", "encoder"),
    [
        (AfterstateTD, AfterstateFeatures),
        (QLearning, AfterstateFeatures),
        (NStepSarsa, AfterstateFeatures),
        (partial(ExpectedSarsa, temperature=0.5), AfterstateFeatures),
        (Sarsa, TetrisFeatures),
        (TD, TetrisFeatures),
    ],
)
@pytest.mark.slow
def test_both_loops_and_a_saved_copy_learn_alike(make, encoder, tmp_path):
    compiled, python = make(tetris(encoder), seed=1), make(in_python(tetris(encoder)), seed=1)
    assert (compiled.loop.compiled, python.loop.compiled) == (True, False)
    compiled.learn(333).save(tmp_path / "agent.npz")
    python.learn(1000)
    assert python.weights.any()
    assert_same(compiled.learn(667), python)
    assert_same(tdgym.load(tmp_path / "agent.npz").learn(667), python)
    np.testing.assert_array_equal(compiled.evaluate(5).lengths, python.evaluate(5).lengths)


def test_afterstate_td_follows_its_equations():
    env, alpha, gamma, lam = tetris(width=10), 1e-4, 0.95, 0.7
    agent = AfterstateTD(env, alpha, gamma=gamma, lam=lam, trace="accumulating", seed=0)
    w, z, ended = np.zeros(22), 0, True
    for _ in range(2000):
        if ended:
            rows, info = env.reset(seed=agent.steps)
            action = agent.act(rows, info)
            row, z = rows[action].astype(float), 0
        rows, reward, ended, _, info = env.step(action)
        agent.observe(rows, reward, ended, False, info)
        action = None if ended else agent.act(rows, info)
        following = np.zeros(25) if ended else rows[action].astype(float)
        delta = reward + gamma * (following[22] + w @ following[:22]) - (row[22] + w @ row[:22])
        z = gamma * lam * z + row[:22]
        w, row = w + alpha * delta * z, following
    assert w.any()
    np.testing.assert_allclose(agent.weights, w, rtol=1e-7)


def test_predict_needs_no_mask():
    env = tetris()
    agent = Sarsa(env, epsilon=1.0, initial_weights=-1.0, seed=0)
    rows, info = env.reset(seed=0)
    legal = np.flatnonzero(info["action_mask"])
    assert set(agent.predict([rows] * 2000)[0]) == set(legal)
    assert agent.predict(rows, deterministic=True)[0] in legal
    assert agent.value(rows) == pytest.approx(-rows[legal].sum(axis=1).min())


def test_anyones_rows_share_their_weights():
    env = Spaces(ActionRows(-1, 1, (3, 5)), actions=3)
    agent, rows = Sarsa(env, seed=0).learn(200), env.reset(seed=0)[0]
    assert agent.weights.shape == (5,)
    np.testing.assert_allclose(agent.q_values(rows), rows @ agent.weights)


@pytest.mark.parametrize("shape", [(3, 5), (2, 5), (3, 2, 2)])
def test_a_box_that_declares_no_rows_is_flattened(shape):
    env = Spaces(gym.spaces.Box(-1, 1, shape), actions=3)
    agent, flat = (Sarsa(e, seed=0).learn(200) for e in (env, gym.wrappers.FlattenObservation(env)))
    assert_same(agent, flat)
    assert agent.q_values(np.zeros((4, *shape))).shape == (4, 3)


def test_declared_rows_must_number_the_actions():
    with pytest.raises(ValueError, match="a row for each action"):
        Sarsa(Spaces(ActionRows(-1, 1, (2, 5)), actions=3))


@pytest.mark.parametrize("make", [AfterstateTD, Sarsa, QLearning])
@pytest.mark.slow
def test_default_agents_learn_to_clear_lines(make):
    for seed in range(3):
        agent = make(tetris(width=10, height=10), seed=seed)
        assert agent.evaluate(20).returns.mean() < 1
        assert agent.learn(500_000).evaluate(50).returns.mean() > 50


@pytest.mark.parametrize(
    ("make", "encoder", "cause"),
    [
        (AfterstateTD, TetrisFeatures, "AfterstateFeatures"),
        (TD, AfterstateFeatures, "in linear control"),
        (NeuralSarsa, AfterstateFeatures, "in linear control"),
    ],
)
def test_the_wrong_features_are_refused(make, encoder, cause):
    with pytest.raises(ValueError, match=cause):
        make(tetris(encoder))
