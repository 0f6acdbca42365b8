"""Baird's and Tsitsiklis and Van Roy's examples, in expectation and sampled."""

import gymnasium as gym
import numpy as np
import pytest

from tdgym import DivergenceError, analysis
from tdgym.agents import GTD2, LSTD, TD, TDC, QLearning
from tdgym.wrappers import FeatureTable

BAIRD = FeatureTable(gym.make("tdgym/Baird-v0"))
POLICIES = {"policy": BAIRD.unwrapped.policy, "behavior": BAIRD.unwrapped.behavior}
START = BAIRD.unwrapped.initial_weights


def sweep(method, alpha, **options):
    return analysis.expected_updates(
        BAIRD, 1000, alpha, method=method, initial_weights=START, **POLICIES, **options
    )


def sampled(agent_class, *alpha, **options):
    env = FeatureTable(gym.make("tdgym/Baird-v0"))
    return agent_class(env, *alpha, initial_weights=START, **POLICIES, **options)


def test_expected_td_diverges():
    assert analysis.value_error(BAIRD, START, **POLICIES) == pytest.approx(5.318, abs=5e-4)
    assert analysis.projected_bellman_error(BAIRD, START, **POLICIES) == pytest.approx(
        8.221, abs=5e-4
    )
    np.testing.assert_allclose(sweep("td", 0.01)[-1], [*[114.434] * 6, 6.850, 335.001], atol=5e-4)
    verdict = analysis.stability(BAIRD, **POLICIES)
    assert not verdict
    np.testing.assert_allclose(verdict.eigenvalues[:2], [0.2393, 0.0222], atol=5e-5)


def test_expected_tdc_zeroes_the_projected_error():
    weights = sweep("tdc", 0.005, beta=0.05)[-1]
    np.testing.assert_allclose(weights, [*[2.135] * 6, 6.628, -2.338], atol=5e-4)
    assert analysis.projected_bellman_error(BAIRD, weights, **POLICIES) == pytest.approx(
        0.0074, abs=5e-5
    )


def test_expected_emphatic_td_zeroes_the_value_error():
    path = sweep("emphatic", 0.03)
    assert analysis.value_error(BAIRD, path[100], **POLICIES) == pytest.approx(0.957, abs=5e-4)
    assert analysis.value_error(BAIRD, path[-1], **POLICIES) < 1e-12
    np.testing.assert_allclose(path[-1], [*[1.692] * 6, 6.769, -3.385], atol=5e-4)


@pytest.mark.parametrize("method", ["gtd2", "tdc", "emphatic"])
def test_the_other_methods_are_stable(method):
    assert analysis.stability(BAIRD, method=method, ratio=10, **POLICIES)


def test_the_six_state_form():
    env = FeatureTable(gym.make("tdgym/Baird-v0", n_states=6))
    start = env.unwrapped.initial_weights
    path = analysis.expected_updates(
        env, 1000, 6 * 0.01, initial_weights=start, weighting="uniform"
    )
    np.testing.assert_allclose(path[-1, [0, 5, 6]], [-853.8, 225.8, -1704.4], atol=0.05)
    assert analysis.stability(env)


@pytest.mark.parametrize(
    ("agent_class", "method", "options"),
    [
        (TD, "td", {"lam": 0}),
        (TD, "td", {"lam": 0.1}),
        (TDC, "tdc", {"beta": 0.005}),
        (GTD2, "gtd2", {"beta": 0.005, "lam": 0.1}),
    ],
)
@pytest.mark.slow
def test_sampled_updates_average_to_the_expected_ones(agent_class, method, options):
    runs = [
        sampled(agent_class, 0.002, seed=seed, **options).learn(1000).weights for seed in range(300)
    ]
    error = np.std(runs, axis=0) / np.sqrt(300)
    assert np.all(np.abs(np.mean(runs, axis=0) - sweep(method, 0.002, **options)[-1]) < 4 * error)


def test_sampled_td_and_q_learning_diverge():
    with pytest.raises(DivergenceError, match="try TDC"):
        sampled(TD, 0.01, seed=0).learn(100_000)
    for seed in range(5):
        env = FeatureTable(gym.make("tdgym/Baird-v0"))
        agent = QLearning(
            env, 0.01, behavior=POLICIES["behavior"], initial_weights=START, seed=seed
        )
        with pytest.raises(DivergenceError, match="Off-policy"):
            agent.learn(1_000_000)


@pytest.mark.parametrize("seed", range(5))
def test_sampled_gradient_methods_and_lstd_converge(seed):
    for agent in (sampled(TDC, 0.005, beta=0.05, seed=seed), sampled(GTD2, seed=seed)):
        assert analysis.projected_bellman_error(agent.learn(100_000)) < 0.05
    assert analysis.value_error(sampled(LSTD, seed=seed).learn(100_000)) < 0.01


@pytest.mark.parametrize(("gamma", "epsilon"), [(0.99, 0.01), (0.95, 0.1), (0.8, 0.5)])
def test_two_states_grow_under_uniform_weighting_only(gamma, epsilon):
    env = FeatureTable(gym.make("tdgym/TsitsiklisVanRoy-v0", epsilon=epsilon))
    options, factor = {"method": "least-squares", "gamma": gamma}, gamma * (6 - 4 * epsilon) / 5
    uniform = analysis.expected_updates(env, 20, initial_weights=1, weighting="uniform", **options)
    np.testing.assert_allclose(uniform[:, 0], factor ** np.arange(21))
    assert bool(analysis.stability(env, weighting="uniform", **options)) == (factor < 1)
    on_policy = analysis.expected_updates(env, 20, initial_weights=1, **options)
    assert np.all(np.diff(on_policy[:, 0]) < 0)
    assert analysis.stability(env, **options)
