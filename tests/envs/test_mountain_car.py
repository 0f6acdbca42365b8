import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.utils.play import play

import tdgym  # noqa: F401


@pytest.mark.parametrize("seed", range(10))
def test_matches_gymnasium_step_for_step_up_to_the_goal(seed):
    ours, theirs = gym.make("tdgym/MountainCar-v0"), gym.make("MountainCar-v0", -1)
    observation, _ = ours.reset(seed=seed)
    np.testing.assert_array_equal(observation, theirs.reset(seed=seed)[0])
    rng, terminated = np.random.default_rng(seed), False
    while not terminated:
        action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * int(observation[1] >= 0)
        observation, reward, terminated, _, _ = ours.step(action)
        expected, their_reward, their_ending, _, _ = theirs.step(action)
        assert (reward, terminated) == (their_reward, their_ending)
        np.testing.assert_array_equal(observation, np.minimum(expected, np.float32([0.5, 1])))


def test_the_wall_stops_the_car():
    env = gym.make("tdgym/MountainCar-v0")
    env.reset(options={"state": (-1.19, -0.05)})
    np.testing.assert_array_equal(env.step(0)[0], np.float32([-1.2, 0]))


def test_coasting_is_truncated_at_ten_thousand_steps():
    env = gym.make("tdgym/MountainCar-v0")
    env.reset(seed=0)
    endings = [env.step(1)[2:4] for _ in range(10_000)]
    assert endings == [(False, False)] * 9_999 + [(False, True)]


@pytest.mark.parametrize("state", [(0.6, 0), (0, 0.08), (np.nan, 0), (0,), "left"])
def test_an_impossible_start_is_refused(state):
    with pytest.raises(ValueError, match="the state must be"):
        gym.make("tdgym/MountainCar-v0").reset(options={"state": state})


@pytest.mark.parametrize("assigned", [False, True])
def test_it_has_gymnasiums_settings_and_reset_options(assigned):
    limits = {"min_position": -1.1, "max_position": 0.6, "max_speed": 0.05}
    rules = {"force": 0.002, "gravity": 0.003, "goal_position": 0.3, "goal_velocity": 0.03}
    ours = gym.make("tdgym/MountainCar-v0", **limits, **{} if assigned else rules).unwrapped
    theirs = gym.make("MountainCar-v0").unwrapped
    vars(theirs).update(limits | rules)
    for name in rules if assigned else ():
        setattr(ours, name, rules[name])
    start = {"seed": 1, "options": {"low": -1.0, "high": -0.9}}
    observation, terminated = ours.reset(**start)[0], False
    np.testing.assert_array_equal(observation, theirs.reset(**start)[0])
    while not terminated:
        action = 2 * int(observation[1] >= 0)
        observation, _, terminated, *_ = outcome = ours.step(action)
        np.testing.assert_equal(outcome, theirs.step(action))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda env: env.reset(options={"low": -0.3}), "must be in order"),
        (lambda env: env.reset(options={"high": 0.6}), "must be in order"),
        (lambda env: env.reset(options={"low": -1, "state": (0, 0)}), "either a state"),
        (lambda env: setattr(env, "goal_position", 0.55), "greater max_position="),
        (lambda env: setattr(env, "force", "strong"), "force must be a finite number"),
        (lambda env: type(env)(max_position=-0.5), "must include the start"),
    ],
)
def test_an_impossible_setting_is_refused(call, cause):
    env = gym.make("tdgym/MountainCar-v0").unwrapped
    with pytest.raises(ValueError, match=cause):
        call(env)
    assert env.settings == type(env)().settings


def test_gymnasiums_play_drives_it_by_the_arrow_keys():
    key_events = [(pygame.KEYDOWN, pygame.K_RIGHT), (pygame.KEYUP, pygame.K_RIGHT)]
    key_events += [(pygame.KEYDOWN, pygame.K_LEFT), (pygame.QUIT, 0)]
    actions = []

    def press(before, after, action, *outcome):
        actions.append(action)
        kind, key = key_events.pop(0)
        pygame.event.post(pygame.event.Event(kind, key=key))

    play(gym.make("tdgym/MountainCar-v0", render_mode="rgb_array"), callback=press, fps=1000)
    assert actions == [1, 2, 1, 0]
