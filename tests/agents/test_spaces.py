"""Agents and encoders take any observation made of numbers."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Text, Tuple

import tdgym
from tdgym.agents import FittedQ, LocallyWeighted, NStepSarsa, Sarsa
from tdgym.wrappers import TileCoding
from tests.helpers import Spaces, assert_same

MIXED = Dict(
    a=Discrete(3, start=-1),
    b=Tuple([Box(-1, 1, (2, 2), np.float64), MultiBinary(2)]),
    c=Discrete(2),
)


def test_small_discretes_are_a_table_that_learns_blackjack(tmp_path):
    agent = Sarsa(gym.make("Blackjack-v1"), seed=0).learn(1_000_000)
    assert agent.weights.shape == (2, 32 * 11 * 2)
    assert agent.q_values((20, 10, 0)).tolist() == agent.weights[:, (20 * 11 + 10) * 2].tolist()
    assert agent.evaluate(20_000).returns.mean() > -0.075  # the best is about -0.043
    agent.save(tmp_path / "agent.npz")
    loaded = tdgym.load(tmp_path / "agent.npz", "Blackjack-v1")
    for batch in ([(20, 10, 0), (8, 10, 0)], ([20, 8], [10, 10], [0, 0])):
        assert loaded.predict(batch, deterministic=True)[0].tolist() == [0, 1]


@pytest.mark.slow
def test_a_mixture_is_read_as_gymnasium_flattens_it():
    flat = gym.wrappers.FlattenObservation(Spaces(MIXED))
    assert_same(*(NStepSarsa(env, 0.01, seed=0).learn(300) for env in (Spaces(MIXED), flat)))


def test_encoders_vectors_and_fitted_q_take_them_too():
    env = TileCoding(Spaces(MIXED), tiles=2)
    MIXED.seed(0)
    assert env.encode([MIXED.sample(), MIXED.sample()]).shape == (2, 8)
    assert Sarsa(gym.make_vec("Blackjack-v1", 2), seed=0).learn(50).steps >= 50
    agent = FittedQ(gym.make("Blackjack-v1"), LocallyWeighted(), seed=0).collect(300).fit(2)
    assert agent.q_values((20, 10, 0)).shape == (2,)


@pytest.mark.parametrize("observation", [(20, 10), (20, 10, 2), (20.5, 10, 0), {"sum": 20}])
def test_one_that_does_not_fit_is_refused(observation):
    with pytest.raises(ValueError, match="observation"):
        Sarsa(gym.make("Blackjack-v1")).act(observation)


def test_text_is_refused():
    with pytest.raises(ValueError, match="FilterObservation"):
        Sarsa(Spaces(Dict(mission=Text(5))))
