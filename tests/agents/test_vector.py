"""Learning from Gymnasium's vector environments."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Discrete
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

import tdgym
from tdgym import agents, analysis
from tdgym.agents import LSTD, TD, TDC, GradientMC, QLearning, Sarsa
from tdgym.wrappers import Fourier, RadialBasis, vector
from tests.helpers import assert_same, by_hand, car, walk
from tests.own import mine

every_mode = pytest.mark.parametrize("mode", list(AutoresetMode))


class Corridor(gym.Env):
    """States 0, 1, 2 and so on, with a reward of 1 for each step."""

    observation_space, action_space = Discrete(6), Discrete(1)

    def __init__(self, length, ending):
        self.length, self.ending = length, ending

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += 1
        ended = self.place == self.length
        return (
            self.place,
            1.0,
            ended and self.ending == "terminated",
            ended and self.ending == "truncated",
            {},
        )


@every_mode
@pytest.mark.parametrize(("ending", "final"), [("terminated", 0), ("truncated", 100)])
def test_never_learns_from_an_autoreset_step(mode, ending, final):
    envs = SyncVectorEnv([lambda: Corridor(3, ending)] * 2, autoreset_mode=mode)
    agent = TD(envs, 0.5, lam=0.5, gamma=1, initial_weights=[0, 0, 0, 100, 0, 0]).learn(1200)
    np.testing.assert_allclose(agent.weights, [final + 3, final + 2, final + 1, 100, 0, 0])
    assert agent.history.lengths.tolist() == [3] * 400


@every_mode
def test_each_environment_has_its_own_traces_and_episode(mode):
    envs = SyncVectorEnv(
        [lambda n=n: Corridor(n, "terminated") for n in (2, 5)], autoreset_mode=mode
    )
    agent = TD(envs, 1e-6, lam=1, gamma=1, trace="accumulating").learn(episodes=70)
    short, long = np.sum(agent.history.lengths == 2), np.sum(agent.history.lengths == 5)
    assert short + long == len(agent.history) >= 70
    # With so small a step, each weight is α times the returns seen, give or take one episode.
    returns = short * np.array([2, 1, 0, 0, 0, 0]) + long * np.array([5, 4, 3, 2, 1, 0])
    np.testing.assert_allclose(agent.weights / 1e-6, returns, atol=5)


@pytest.mark.parametrize("agent_class", [TD, GradientMC, LSTD, TDC])
def test_a_vector_teaches_the_same_values(agent_class):
    options = {} if agent_class is GradientMC else {"lam": 0.5}
    envs = SyncVectorEnv([lambda: walk(n_states=10, max_jump=2)] * 4)
    assert analysis.value_error(agent_class(envs, seed=0, **options).learn(60_000)) < 0.1


def test_control_resumes_evaluates_and_saves(tmp_path):
    agent, whole = (Sarsa(SyncVectorEnv([car] * 4), seed=0) for _ in range(2))
    assert (agent.gamma, agent.loop.compiled) == (1, False)
    for _ in range(10):
        agent.learn(12_000).evaluate(1, max_steps=5)
    assert_same(agent, whole.learn(agent.steps))
    agent.save(tmp_path / "agent.npz")
    assert tdgym.load(tmp_path / "agent.npz").evaluate(20).returns.mean() > -135


def test_learn_takes_a_vector_between_other_learning():
    agent = Sarsa(car(max_episode_steps=50), seed=0).learn(70)
    envs = SyncVectorEnv([lambda: car(max_episode_steps=50)] * 2)
    agent.learn(60, env=envs)
    envs.reset()
    agent.learn(100, env=envs).learn(50)
    assert agent.history.lengths.tolist() == [50] * 4
    with pytest.raises(ValueError, match="does not give the agent's features"):
        agent.learn(10, env=SyncVectorEnv([walk]))


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.slow
def test_other_kinds_of_vector():
    taxis = AsyncVectorEnv([lambda: gym.make("Taxi-v4")] * 2)
    assert (
        QLearning(taxis, seed=0).learn(1000).history.returns.min() >= -200
    )  # never a masked action
    taxis.close()
    agent = Sarsa(gym.make_vec("CartPole-v1", 8), seed=0).learn(2000)
    assert abs(agent.history.lengths.sum() - 2000) < 1000
    assert agent.evaluate(2).returns.min() > 0
    halved = gym.wrappers.vector.TransformObservation(
        gym.make_vec("CartPole-v1", 2), lambda x: x / 2
    )
    wrapped = Sarsa(halved).learn(50)
    with pytest.raises(ValueError, match="pass one as env="):
        wrapped.evaluate()


@pytest.mark.parametrize(
    ("encoder", "lanes"), [(RadialBasis, 6), (RadialBasis, 128), (Fourier, 32)]
)
def test_dutch_traces_stay_stable_with_many_environments(encoder, lanes):
    envs = SyncVectorEnv([lambda: encoder(car().env)] * lanes)
    agent = Sarsa(gym.wrappers.vector.ClipReward(envs, -1, 1), seed=0).learn(30_000)
    assert agent.lam == Sarsa(envs).lam
    assert np.abs(agent.weights).max() < 500


def test_a_vector_of_one_is_the_plain_loop():
    single = TD(Fourier(walk().env), 0.01)
    envs = SyncVectorEnv([lambda: Fourier(walk().env)])
    lane = TD(envs, 0.01).learn(3000)
    by_hand(single, 3000, seed=envs.envs[0].np_random_seed)
    np.testing.assert_allclose(lane.weights, single.weights, atol=1e-9)


def test_assigning_weights_clears_every_lanes_traces():
    agent = Sarsa(SyncVectorEnv([car] * 4), seed=0).learn(2000)
    agent.weights = 0
    assert np.count_nonzero(agent.learn(4).weights) <= 4 * 8


@pytest.mark.parametrize(
    ("name", "mode", "make"),
    [
        ("tdgym/MountainCar-v0", "NextStep", lambda envs: Sarsa(envs, trace="dutch", seed=0)),
        ("tdgym/MountainCar-v0", "Disabled", lambda envs: Sarsa(envs, seed=0)),
        ("me/Gappy-v0", "SameStep", lambda envs: agents.NStepSarsa(envs, n=20, seed=0)),
    ],
)
def test_our_vectors_are_learned_from_compiled_with_the_same_result(name, mode, make):
    def envs():
        made = gym.make_vec(name, 5, autoreset_mode=mode, max_episode_steps=37)
        return vector.TileCoding(made) if "Car" in name else made

    class Gappy(mine.Corridor):
        def allow(self, state, legal):
            legal[0] = state[0] % 3 != 1

    Gappy.register("me/Gappy-v0", length=7)
    compiled, python = make(envs()), make(gym.vector.VectorWrapper(envs()))
    assert (compiled.loop.compiled, python.loop.compiled) == (True, False)
    for steps in (333, 444):
        assert_same(compiled.learn(steps), python.learn(steps))
    twin = copy.deepcopy(compiled)
    for agent in (compiled, python, twin):
        agent.epsilon = lambda steps: 0.2  # which takes the Python loop
        agent.learn(100).epsilon = 0.1
        agent.learn(episodes=5)
    assert_same(compiled, python)
    assert_same(twin, python)
    np.testing.assert_array_equal(compiled.env.unwrapped.states, python.env.unwrapped.states)
