"""Gymnasium's tasks and everyday wrappers run compiled, and are left as they would have been."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.classic_control import CartPoleEnv, MountainCarEnv
from stable_baselines3.common.monitor import Monitor, load_results

import tdgym
from tdgym.agents import Sarsa
from tdgym.wrappers import ActionTable, TileCoding
from tests.helpers import assert_same, in_python, slow

POLE = {"low": [-2.4, -3, -0.21, -3.5], "high": [2.4, 3, 0.21, 3.5]}


def changed(env, **attributes):
    vars(env.unwrapped).update(attributes)
    return env


def pole(env):
    return TileCoding(env, tiles=4, **POLE)


TASKS = {
    "pole": lambda: pole(gym.make("CartPole-v1")),
    "other pole": lambda: pole(
        changed(
            gym.make("CartPole-v1", sutton_barto_reward=True),
            gravity=3,
            kinematics_integrator="semi-implicit",
        )
    ),
    "car": lambda: TileCoding(changed(gym.make("MountainCar-v0", goal_velocity=0.01), force=0.002)),
    "acrobot": lambda: TileCoding(gym.make("Acrobot-v1"), tiles=3),
    "other acrobot": lambda: TileCoding(
        changed(gym.make("Acrobot-v1"), torque_noise_max=0.5, book_or_nips="nips"), tiles=3
    ),
    "pendulum": lambda: TileCoding(ActionTable(gym.make("Pendulum-v1", g=8.0), [-2, -0.3, 0, 2])),
    "continuous car": lambda: TileCoding(
        wrappers.DiscretizeAction(
            changed(gym.make("MountainCarContinuous-v0"), power=0.003, max_action=0.7), 5
        )
    ),
    "blackjack": lambda: gym.make("Blackjack-v1"),
    "naturals": lambda: gym.make("Blackjack-v1", natural=True, sab=False),
    "lake": lambda: gym.make("FrozenLake8x8-v1"),
    "cliff": lambda: gym.make("CliffWalkingSlippery-v1"),
    "taxi": lambda: gym.make("Taxi-v4", is_rainy=True),
}


def standing(env):
    names = "state", "s", "lastaction", "player", "dealer", "dealer_top_card_suit", "last_u"
    names += "dealer_top_card_value_str", "steps_beyond_terminated"
    core = env.unwrapped
    return [
        np.asarray(getattr(core, name, None)).tolist() for name in names
    ], core.np_random.random()


QUICK = "car", "taxi"


@pytest.mark.parametrize("name", [name if name in QUICK else slow(name) for name in TASKS])
def test_both_loops_agree(name):
    make = TASKS[name]
    compiled, python = Sarsa(make(), seed=0), Sarsa(in_python(make()), seed=0)
    assert compiled.loop.compiled, compiled.loop
    for steps in (1501, 1502):
        assert_same(compiled.learn(steps), python.learn(steps))
        assert standing(compiled.env) == standing(python.env)
    results = [agent.evaluate(3, max_steps=60).returns for agent in (compiled, python)]
    np.testing.assert_array_equal(*results)


def test_an_edited_table_takes_effect():
    agent = Sarsa(gym.make("FrozenLake-v1"), seed=0).learn(100)
    for outcomes in agent.env.unwrapped.P[0].values():
        outcomes[:] = [(1.0, 15, 7.0, True)]
    assert agent.learn(200).history.returns[-1] == 7
    assert agent.loop.compiled


class Heavier(CartPoleEnv):
    pass


def test_anything_else_takes_the_python_loop(monkeypatch):
    assert "has no twin" in Sarsa(Heavier()).loop.reason
    assert "fickle" in Sarsa(gym.make("Taxi-v4", fickle_passenger=True)).loop.reason
    assert "float64" in Sarsa(changed(TASKS["car"](), force=np.float32(0.001))).loop.reason
    step = MountainCarEnv.step

    def paying_at_the_top(self, action):
        observation, reward, terminated, *rest = step(self, action)
        return observation, reward + terminated, terminated, *rest

    monkeypatch.setattr(MountainCarEnv, "step", paying_at_the_top)
    assert "plays otherwise than its twin" in Sarsa(TASKS["car"]()).loop.reason


def test_a_file_brings_back_its_torques(tmp_path):
    agent = Sarsa(TASKS["pendulum"](), seed=0).learn(1000)
    agent.save(path := tmp_path / "agent.npz")
    loaded = tdgym.load(path, env="Pendulum-v1")
    np.testing.assert_array_equal(loaded.evaluate(3).returns, agent.evaluate(3).returns)
    with pytest.raises(tdgym.LoadError, match="its actions stand for"):
        tdgym.load(path, TileCoding(ActionTable(gym.make("Pendulum-v1"), [-2, -1, 0, 2])))


def wrapped(folder):
    folder.mkdir()
    env = wrappers.RecordEpisodeStatistics(gym.make("tdgym/PuddleWorld-v0", 40), 1000)
    env = Monitor(wrappers.NormalizeReward(wrappers.ClipReward(env, -9.5, None)), str(folder))
    env = wrappers.NormalizeObservation(
        wrappers.RescaleObservation(env, np.float32(-1), np.float32(3))
    )
    return TileCoding(wrappers.FlattenObservation(env), low=-2, high=2)


def test_the_everyday_wrappers(tmp_path):
    def kept(agent):
        get, names = agent.env.get_wrapper_attr, ("return_queue", "length_queue", "episode_count")
        names += "rewards", "needs_reset", "total_steps", "episode_returns", "episode_lengths"
        statistics = [vars(get("obs_rms")), vars(get("return_rms")), get("discounted_reward")]
        return [get(name) for name in names], statistics, len(get("time_queue"))

    compiled = Sarsa(wrapped(tmp_path / "a"), seed=0)
    python = Sarsa(in_python(wrapped(tmp_path / "b")), seed=0)
    assert compiled.loop.compiled, compiled.loop
    for budget in ({"steps": 1003}, {"steps": 9}, {"episodes": 3}):
        assert_same(compiled.learn(**budget), python.learn(**budget))
        np.testing.assert_array_equal(compiled.evaluate(3).returns, python.evaluate(3).returns)
        np.testing.assert_equal(kept(compiled), kept(python))
    compiled.env.close(), python.env.close()
    logs = [load_results(tmp_path / name)[["r", "l"]].to_numpy() for name in "ab"]
    np.testing.assert_array_equal(*logs)
    assert len(logs[0]) == len(compiled.history)


def test_flattening_spells_out_a_tuple_as_gymnasium_does():
    compiled, python = (
        Sarsa(wrap(wrappers.FlattenObservation(gym.make("Blackjack-v1"))), seed=0)
        for wrap in (lambda env: env, in_python)
    )
    assert compiled.loop.compiled
    assert_same(compiled.learn(500), python.learn(500))
