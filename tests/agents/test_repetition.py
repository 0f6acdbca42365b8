import gymnasium as gym
import numpy as np
import pytest

from tdgym import analysis
from tdgym.agents import LSTD, TD, TDC, GradientMC, NStepSarsa, Sarsa
from tests.helpers import assert_same, car, in_python, walk


@pytest.mark.parametrize(
    ("method", "env"),
    [
        (Sarsa, car),
        (NStepSarsa, car),
        (TDC, walk),
        (LSTD, walk),
        (GradientMC, lambda: walk(max_jump=8)),  # whose episodes outgrow its memory
        (TD, lambda: in_python(walk())),
    ],
)
def test_each_run_is_a_new_agents(method, env):
    agent = method(env(), seed=5)
    runs = agent.repeat(3, 4, weights_after=[0, 1, 3])
    for k in range(3):
        new = method(env(), seed=5 + k)
        weights = [new.learn(episodes=n).weights for n in (0, 1, 2, 1)]
        np.testing.assert_array_equal(runs.weights[k], weights[:3])
        np.testing.assert_array_equal(runs.returns[k], new.history.returns)
        np.testing.assert_array_equal(runs.lengths[k], new.history.lengths)
    assert_same(agent.learn(500), method(env(), seed=5).learn(500))


@pytest.mark.parametrize("wrap", [lambda env: env, in_python])
def test_a_run_that_diverges_stops_no_other(wrap):
    runs = Sarsa(wrap(car()), alpha=5, seed=0).repeat(2, 3, weights_after=[3])
    assert runs.diverged.all()
    assert np.isnan(runs.returns[:, -1]).all()
    assert np.isnan(runs.weights).all()


def test_misuse_is_named():
    with pytest.raises(ValueError, match="not learned yet"):
        TD(walk()).learn(1).repeat(2, 2)
    with pytest.raises(ValueError, match="at most 2"):
        TD(walk()).repeat(2, 2, weights_after=[3])
    with pytest.raises(ValueError, match="would record"):
        TD(walk()).repeat(10**6, 10**6)


@pytest.mark.parametrize("error", [analysis.value_error, analysis.projected_bellman_error])
@pytest.mark.parametrize("env", [walk(), gym.make("tdgym/RandomWalk-v0", n_states=10, max_jump=2)])
def test_a_stack_of_weights_gives_each_ones_error(error, env):
    stack = np.random.default_rng(0).normal(size=(2, 2, 10))
    expected = [[error(env, weights) for weights in row] for row in stack]
    stack[1, 1, 0], expected[1][1] = np.inf, np.nan
    np.testing.assert_allclose(error(env, stack), expected)
