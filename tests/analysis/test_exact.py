"""Exact answers, against published figures, simulation and each other."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box

from tdgym import analysis
from tdgym.agents import LSTD, TD, Sarsa
from tdgym.wrappers import FeatureTable, Polynomial, StateAggregation, TileCoding
from tests.helpers import BEST_FIT, TD_FIXED_POINT, car, walk


def test_the_walks_values_and_visits():
    values, visits = analysis.true_values(walk()), analysis.on_policy_distribution(walk())
    expected = [-0.9220, -0.7542, -0.4727, -0.0009, 0.9220]
    np.testing.assert_allclose(values[[0, 99, 249, 499, 999]], expected, atol=5e-5)
    np.testing.assert_allclose(visits[[499, 498, 0]], [0.0137, 0.00173, 0.000147], rtol=0.005)
    short = analysis.true_values(gym.make("tdgym/RandomWalk-v0", n_states=19, max_jump=1))
    np.testing.assert_allclose(short, np.arange(-9, 10) / 10, atol=1e-12)


def test_the_walk_in_ten_groups():
    env = walk()
    best, fixed = analysis.best_fit(env), analysis.td_fixed_point(env)
    np.testing.assert_allclose([best, fixed], [BEST_FIT, TD_FIXED_POINT], atol=5e-4)
    assert analysis.value_error(env, best) == pytest.approx(0.0544, abs=5e-5)
    assert analysis.value_error(env, fixed) == pytest.approx(0.1167, abs=5e-5)
    assert analysis.value_error(TD(env)) == pytest.approx(0.4054, abs=5e-5)
    assert analysis.value_error(TD(env), weighting="uniform") == pytest.approx(0.5435, abs=5e-5)
    assert analysis.projected_bellman_error(env, fixed) < 1e-12
    np.testing.assert_allclose(analysis.td_fixed_point(env, lam=1), best)
    projected = analysis.projection(env) @ analysis.true_values(env)
    np.testing.assert_allclose(projected, best.repeat(100))


def test_redundant_features_get_the_least_norm():
    env = TileCoding(walk().env, tilings=4, tiles=5)
    X = analysis.feature_matrix(env)
    for weights in (analysis.best_fit(env), analysis.td_fixed_point(env, 0.5)):
        np.testing.assert_allclose(weights, np.linalg.pinv(X) @ X @ weights, atol=1e-10)


def test_ill_conditioned_features_stay_accurate():
    envs = [Polynomial(walk().env, order) for order in (5, 10, 20)]
    errors = [analysis.value_error(env, analysis.td_fixed_point(env)) for env in envs]
    assert 0.002 > errors[0] > errors[1] > errors[2]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("gamma", [0.3, 0.9, 0.999])
def test_tsitsiklis_and_van_roys_bound_holds(seed, gamma):
    env = analysis.random_chain(25, 4, seed)
    least = analysis.value_error(env, analysis.best_fit(env, gamma=gamma), gamma=gamma)
    for lam in np.linspace(0, 1, 11):
        weights = analysis.td_fixed_point(env, lam, gamma=gamma)
        error = analysis.value_error(env, weights, gamma=gamma)
        bound = analysis.error_bound(env, lam, gamma=gamma)
        assert least * (1 - 1e-9) <= error <= bound * (1 + 1e-9)
        assert analysis.stability(env, lam=lam, gamma=gamma)
    assert bound == pytest.approx(least)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make("FrozenLake-v1", -1),
        lambda: gym.make("tdgym/Baird-v0", -1),
        lambda: gym.make("tdgym/Baird-v0", -1, n_states=6),
        lambda: gym.make("tdgym/TsitsiklisVanRoy-v0", epsilon=0.3),
        lambda: analysis.random_chain(8).env,
    ],
)
def test_the_distribution_is_what_play_visits(make):
    env, visited = make(), []
    state, _ = env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=40_000).tolist():
        visited.append(state)
        state, _, terminated, *_ = env.step(action)
        state = env.reset()[0] if terminated else state
    shares = np.bincount(visited, minlength=env.observation_space.n) / len(visited)
    np.testing.assert_allclose(analysis.on_policy_distribution(env), shares, atol=0.015)


@pytest.mark.parametrize(
    ("name", "gamma", "start_value"),
    [
        ("FrozenLake-v1", 0.99, 0.5420),
        ("FrozenLake-v1", 1, 14 / 17),
        ("CliffWalking-v1", 1, -13),
        ("Taxi-v4", 1, 7.93),
    ],
)
def test_the_three_planners_agree(name, gamma, start_value):
    env = gym.make(name)
    planners = analysis.value_iteration, analysis.policy_iteration, analysis.linear_program
    for solution in (planner(env, gamma) for planner in planners):
        start = env.unwrapped.initial_state_distrib
        assert start @ solution.values == pytest.approx(start_value, abs=1e-4)
        np.testing.assert_allclose(solution.q_values.max(axis=1), solution.values, atol=1e-8)
    optimal = analysis.policy_iteration(env, gamma)
    values = analysis.true_values(env, gamma, lambda state: optimal.actions[state])
    np.testing.assert_allclose(values, optimal.values, atol=1e-8)


def test_an_agent_is_judged_within_the_masks_that_it_follows():
    agent = LSTD(gym.make("Taxi-v4"), gamma=0.9, seed=0).learn(30_000)
    assert analysis.value_error(agent) < 1


def test_every_form_of_policy_and_anyones_features():
    lake = gym.make("FrozenLake-v1")
    by_group = np.eye(4)[[1, 2, 2, 0]]
    forms = by_group, by_group.repeat(4, axis=0), lambda group: by_group[group]
    values = [analysis.true_values(StateAggregation(lake, 4), policy=policy) for policy in forms]
    np.testing.assert_allclose(values, [analysis.true_values(lake, policy=forms[1])] * 3)
    theirs = gym.wrappers.TransformObservation(lake, lambda s: np.array([1, s]), Box(0, 15, (2,)))
    ours = FeatureTable(lake, [[1, s] for s in range(16)])
    np.testing.assert_allclose(analysis.best_fit(theirs), analysis.best_fit(ours))


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: analysis.true_values(car()), "finite task"),
        (lambda: analysis.true_values(gym.make("tdgym/Baird-v0"), gamma=1), "never terminates"),
        (lambda: analysis.true_values(gym.wrappers.ClipReward(walk(), 0)), "ClipReward"),
        (lambda: analysis.true_values(walk(n_states=10**6)), "must be at most"),
        (lambda: analysis.true_values(walk(), policy=[0.5, 0.5]), "shape"),
        (lambda: analysis.error_bound(walk()), "below 1"),
        (lambda: analysis.value_error(walk()), "weights"),
        (lambda: analysis.value_error(Sarsa(walk())), "does not learn the values of a given"),
        (lambda: analysis.best_fit(walk(), weighting=np.zeros(1000)), "above 0 somewhere"),
        (lambda: analysis.expected_updates(walk(), 1, 0.1, method="gtd"), "did you mean 'gtd2'"),
        (lambda: analysis.linear_program(analysis.random_chain(), 1), "unbounded"),
        (lambda: analysis.value_iteration(analysis.random_chain(), 1, max_sweeps=99), "unbounded"),
    ],
)
def test_a_question_with_no_answer_is_explained(ask, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        ask()
