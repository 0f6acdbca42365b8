import gymnasium as gym
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import tdgym
from tdgym import analysis
from tdgym.agents import FittedQ, LocallyWeighted
from tests.helpers import Spaces


def test_a_tree_on_a_table_is_value_iteration():
    env = gym.make("CliffWalking-v1")
    agent = FittedQ(env, DecisionTreeRegressor(), gamma=0.9, seed=0).collect(30_000).fit(30)
    exact = analysis.value_iteration(env, 0.9).q_values
    np.testing.assert_allclose(agent.q_values(np.arange(37)), exact[:37])
    assert agent.evaluate(1).returns == [-13]


def test_learning_in_rounds_respects_masks():
    agent = FittedQ(gym.make("Taxi-v4"), DecisionTreeRegressor(), seed=0).learn(
        1000, rounds=2, iterations=3
    )
    assert len(agent.batch) == 1000
    assert agent.batch.arrays()["reward"].min() == -1


@pytest.mark.parametrize(
    "regressor",
    [
        ExtraTreesRegressor(10, random_state=0),
        KNeighborsRegressor(10, weights="distance"),
        make_pipeline(Nystroem(gamma=2, n_components=200, random_state=0), Ridge(0.001)),
        LocallyWeighted(),
    ],
    ids=["tree", "neighbours", "kernel", "local"],
)
@pytest.mark.slow
def test_solves_mountain_car(regressor):
    agent = FittedQ(gym.make("tdgym/MountainCar-v0"), regressor, gamma=0.99, seed=0)
    result = agent.sample(9000).fit(100).evaluate(5, max_steps=400)
    assert not result.truncated.any()


def test_locally_weighted_regression_follows_a_curve():
    X = np.random.default_rng(0).random((2000, 2))
    model = LocallyWeighted().fit(X, np.sin(4 * X[:, 0]) + X[:, 1])
    queries = 0.1 + 0.8 * X[:50]
    np.testing.assert_allclose(
        model.predict(queries), np.sin(4 * queries[:, 0]) + queries[:, 1], atol=0.01
    )


def test_saves_its_transitions_and_refits(tmp_path):
    agent = (
        FittedQ(gym.make("tdgym/PuddleWorld-v0"), LocallyWeighted()).sample(500).fit(3).collect(20)
    )
    agent.save(tmp_path / "agent.npz")
    loaded = FittedQ.load(tmp_path / "agent.npz", LocallyWeighted())
    for one in (agent, loaded):
        one.collect(50).fit(2)
    np.testing.assert_array_equal(loaded.q_values([0.3, 0.7]), agent.q_values([0.3, 0.7]))
    with pytest.raises(tdgym.LoadError, match=r"FittedQ\.load"):
        tdgym.load(tmp_path / "agent.npz")


def test_mistakes_are_explained():
    class Exaggerating(LocallyWeighted):
        def predict(self, X):
            return 3 * super().predict(X)

    env = gym.make("tdgym/MountainCar-v0")
    with pytest.raises(tdgym.DivergenceError, match="averages its targets"):
        FittedQ(env, Exaggerating()).collect(100).fit()
    with pytest.raises(TypeError, match="fit and predict"):
        FittedQ(env, LocallyWeighted)
    with pytest.raises(ValueError, match="collect or sample"):
        FittedQ(env, LocallyWeighted()).fit()
    with pytest.raises(ValueError, match="use collect"):
        FittedQ(gym.make("MountainCar-v0"), LocallyWeighted()).sample(10)


@pytest.mark.parametrize("method", ["sample", "collect", "learn"])
def test_more_transitions_than_would_fit_are_refused_at_once(method):
    agent = FittedQ(gym.make("tdgym/PuddleWorld-v0"), LocallyWeighted())
    with pytest.raises(ValueError, match="at most 10,000,000"):
        getattr(agent, method)(10**10)


def test_one_large_observation_is_not_divergence():
    agent = FittedQ(Spaces(gym.spaces.Box(-np.inf, np.inf, (1,)), 1), LinearRegression(), gamma=0.5)
    for x in np.linspace(-1, 1, 500):
        agent.batch.add([x], 0, [1000 if x == 1 else 0], x, False)
    assert np.isfinite(agent.fit(2).value([0]))
