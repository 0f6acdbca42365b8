"""Other threads see only whole steps of an agent that is learning."""

import threading
import time
from contextlib import contextmanager

import gymnasium as gym
import numpy as np
import pytest

import tdgym
from tdgym.agents import CrossEntropy, Sarsa, TDGammon
from tdgym.wrappers import AfterstateFeatures
from tests.helpers import assert_same, car, in_python, slow


@contextmanager
def learning(agent, **options):
    stop, before = threading.Event(), agent.steps
    options |= {"callback": lambda _: not stop.is_set()}
    thread = threading.Thread(target=agent.learn, args=[10**15], kwargs=options)
    thread.start()
    try:
        while agent.steps == before and thread.is_alive():
            time.sleep(0.001)
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize(("make", "every"), [(car, 10**6), (lambda: in_python(car()), 10**4)])
def test_a_save_holds_a_whole_step(make, every, tmp_path):
    agent, twin, saved = Sarsa(make(), seed=0), Sarsa(car(), seed=0), []
    with learning(agent, every=every):
        for _ in range(6):
            time.sleep(0.01)
            agent.save(tmp_path / "agent.npz")
            saved.append(tdgym.load(tmp_path / "agent.npz", car()))
    assert saved[0].steps < saved[-1].steps
    for loaded in saved:
        assert_same(loaded, twin.learn(loaded.steps - twin.steps))


def test_an_assignment_is_not_undone_and_values_are_not_torn():
    agent = Sarsa(car(), seed=0).learn(10**6)
    with learning(agent, every=10**6):
        agent.alpha = 0.0
        weights = agent.weights
        for _ in range(5):
            time.sleep(0.01)
            np.testing.assert_allclose(agent.weights, weights)


def tetris_learner():
    env = AfterstateFeatures(gym.make("tdgym/Tetris-v0", height=6), "dt")
    return CrossEntropy(env, population=10, seed=0)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: Sarsa(car()), {"every": 10**5}),
        (tetris_learner, {}),
        slow(lambda: TDGammon(hidden=40), {"every": 1000}),
    ],
)
def test_a_second_learn_is_refused(make, options, tmp_path):
    agent = make()
    with learning(agent, **options):
        with pytest.raises(RuntimeError, match="already learning"):
            agent.learn(1)
        agent.save(tmp_path / "agent.npz")
    assert 0 < tdgym.load(tmp_path / "agent.npz").steps < agent.learn(1).steps
