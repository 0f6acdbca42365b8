from collections import Counter

import gymnasium as gym
import pytest
from scipy import stats

import tdgym  # noqa: F401


def test_jumps_are_uniform_and_never_zero():
    env = gym.make("tdgym/RandomWalk-v0")
    env.reset(seed=0)
    jumps = Counter(-env.reset()[0] + env.step(0)[0] for _ in range(40_000))
    assert set(jumps) == set(range(-100, 101)) - {0}
    assert stats.chisquare(list(jumps.values())).pvalue > 0.001


@pytest.mark.parametrize(("n_states", "start"), [(1000, 499), (19, 9), (1, 0)])
def test_starts_in_the_middle(n_states, start):
    assert gym.make("tdgym/RandomWalk-v0", n_states=n_states).reset()[0] == start


def test_each_end_pays_its_reward_and_shows_its_state():
    env = gym.make("tdgym/RandomWalk-v0", n_states=3, max_jump=1)
    env.reset(seed=0)
    outcomes = set()
    for state in [0, 2] * 20:
        env.reset(options={"state": state})
        outcomes.add((state, *env.step(0)[:3]))
    assert outcomes == {(0, 0, -1, True), (0, 1, 0, False), (2, 1, 0, False), (2, 2, 1, True)}


@pytest.mark.parametrize("options", [{"n_states": 0}, {"max_jump": 1.5}, {"n_states": 10**12}])
def test_impossible_sizes_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make("tdgym/RandomWalk-v0", **options)


def test_leaving_the_row_is_paid_once():
    env = gym.make("tdgym/RandomWalk-v0", n_states=1)
    env.reset(seed=0)
    assert abs(env.step(0)[1]) == 1
    assert env.step(0)[1:3] == (0, True)
