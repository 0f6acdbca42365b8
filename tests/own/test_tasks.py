"""A user's task gets all that ours get."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_sb3

import tdgym
from tdgym import analysis
from tdgym.agents import Sarsa
from tdgym.envs import Task
from tests.helpers import assert_same, both_kinds, in_python, play_alike
from tests.own.mine import Corridor


class OneWay(Corridor):
    """Has a mask, and a picture."""

    def allow(self, state, legal):
        legal[0] = state[0] % 2 == 1

    def draw(self, state):
        picture = np.zeros((8, 8 * self.length, 3), np.uint8)
        picture[:, 8 * int(state[0]) :] = 255
        return picture


class Allocating(Corridor):
    def move(self, state, action, rng):
        state[:] = state + np.zeros(1)
        return Corridor.move(self, state, action, rng)


OneWay.register("me/OneWay-v0", 50, length=6)
Allocating.register("me/Allocating-v0", 500)


@pytest.mark.parametrize("name", ["me/Corridor-v0", "me/OneWay-v0"])
def test_it_passes_both_checkers_and_its_vector_is_gymnasiums(name, monkeypatch):
    monkeypatch.setitem(OneWay.metadata, "render_fps", 1000)
    check_env(gym.make(name).unwrapped)
    check_sb3(gym.make(name))
    ours, sync = both_kinds(name, AutoresetMode.SAME_STEP, length=4)
    assert not isinstance(ours, gym.vector.SyncVectorEnv)
    assert play_alike(ours, sync, 100) > 5


def test_both_loops_keep_to_its_mask_and_a_file_resumes(tmp_path):
    compiled, python = (
        Sarsa(wrap(gym.make("me/OneWay-v0")), seed=0) for wrap in (lambda env: env, in_python)
    )
    assert compiled.loop.compiled
    compiled.learn(333).save(tmp_path / "agent.npz")
    assert_same(compiled.learn(667), python.learn(1000))
    assert_same(tdgym.load(tmp_path / "agent.npz").learn(667), python)
    assert not compiled.weights[0, ::2].any()
    assert compiled.predict(0, deterministic=True)[0] == 1
    np.testing.assert_array_equal(compiled.evaluate(20).returns, python.evaluate(20).returns)


def test_a_file_names_a_task_that_is_not_registered(tmp_path, monkeypatch):
    Sarsa(gym.make("me/Corridor-v0")).save(tmp_path / "agent.npz")
    monkeypatch.delitem(gym.registry, "me/Corridor-v0")
    with pytest.raises(tdgym.LoadError, match="its task is a Corridor"):
        tdgym.load(tmp_path / "agent.npz")


def test_what_cannot_be_compiled_gives_the_same_in_python():
    agent = Sarsa(gym.make("me/Allocating-v0"), seed=0)
    with pytest.warns(UserWarning, match=r"`state\[:\] = state \+ np.zeros") as warned:
        returns = agent.learn(1000).evaluate(5).returns
    assert len(warned) == 1
    assert "np.zeros(1)" in agent.loop.reason
    assert_same(agent, compiled := Sarsa(gym.make("me/Corridor-v0"), seed=0).learn(1000))
    np.testing.assert_array_equal(returns, compiled.evaluate(5).returns)
    with pytest.warns(UserWarning, match="cannot be compiled"):
        assert isinstance(gym.make_vec("me/Allocating-v0", 2), gym.vector.SyncVectorEnv)


def test_its_model_follows_from_its_rules():
    env = gym.make("me/Corridor-v0", length=3, slip=0.25)
    assert sorted(env.unwrapped.P[1][1]) == [(0.25, 0, -1, False), (0.75, 2, -1, True)]
    # v₁ = −1 + v₀/4 and v₀ = −1 + v₀/4 + 3v₁/4
    assert analysis.value_iteration(env).values[:2] == pytest.approx([-28 / 9, -16 / 9])


def test_a_setting_takes_effect_or_is_refused():
    env = gym.make("me/Corridor-v0").unwrapped
    env.reset(seed=0)
    env.slip = 1
    assert env.step(0)[0] == 1
    with pytest.raises(AttributeError, match="make another with length="):
        env.length = 30
    with pytest.raises(ValueError, match="length must be a whole number"):
        Corridor(length=2.5)
    assert env.length == 20


class Faulty(Corridor):
    index: int = 0
    place: float = 0.0
    reward: float = 0.0

    def move(self, state, action, rng):
        state[self.index] = self.place
        return self.reward, False


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [
        ({"index": 1}, IndexError, r"`state\[self.index\] = self.place`"),
        ({"place": 20}, ValueError, "outside its space"),
        ({"place": 0.5}, ValueError, "outside its space"),
        ({"reward": np.inf}, ValueError, "not finite"),
    ],
)
def test_a_fault_is_an_error_in_every_loop(fault, error, cause):
    Faulty.register("me/Faulty-v0", **fault)
    env, envs = gym.make("me/Faulty-v0"), gym.make_vec("me/Faulty-v0", 2)
    env.reset(), envs.reset()
    agent = Sarsa(env)
    for work in (
        lambda: env.step(0),
        lambda: envs.step([0, 0]),
        lambda: agent.learn(9),
        agent.evaluate,
    ):
        with pytest.raises(error, match=cause):
            work()


class Draws(Task):
    def spaces(self):
        return Box(-np.inf, np.inf, (2, 5), np.float64), Discrete(1)

    def start(self, state, rng):
        state[:] = 1

    def move(self, state, action, rng):
        state[0], state[1], state[2] = rng.integers(7), rng.integers(-3, 2**40), rng.choice(3)
        state[3], state[4] = rng.choice([2, 5, 7]), rng.choice(3, p=[0.2, 0.5, 0.3])
        state[5], state[6], state[7] = rng.normal(1, 2), rng.uniform(-1, 1), rng.exponential()
        state[8], state[9] = 2 ** -int(state[0]), state[6] ** 3
        return 0, False


def test_draws_and_powers_are_pythons():
    env, rng, state = Draws(), np.random.default_rng(0), np.zeros(10)
    env.reset(seed=0)
    for _ in range(200):
        env.move(state, 0, rng)
        np.testing.assert_array_equal(env.step(0)[0], state.reshape(2, 5))
