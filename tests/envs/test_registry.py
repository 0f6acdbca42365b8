"""What every registered environment must do."""

import copy
import pickle
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3

from tdgym.envs import TASKS

pytestmark = pytest.mark.parametrize("name", TASKS)


def trace(env, steps=30):
    seen = []
    for step in range(steps):
        observation, reward, terminated, truncated, _ = env.step(step % env.action_space.n)
        assert observation in env.observation_space
        seen.append((gym.spaces.flatten(env.observation_space, observation).tolist(), reward))
        if terminated or truncated:
            env.reset()
    return seen


@pytest.mark.parametrize("mode", [None, "human", "rgb_array", "ansi"])
def test_passes_both_checkers_without_warnings(name, mode, monkeypatch):
    monkeypatch.setattr("pygame.time.Clock", Mock)  # no waiting between frames
    with gym.make(name, render_mode=mode) as env:
        check_env(env.unwrapped)
        check_sb3(env, skip_render_check=False)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_episode_goes_on_alike(name, clone):
    env = gym.make(name)
    env.reset(seed=3)
    trace(env, 5)
    assert trace(clone(env)) == trace(env)


def test_its_spec_makes_it_again(name):
    env = gym.make(name)
    remade = gym.make(EnvSpec.from_json(env.spec.to_json()))
    env.reset(seed=3), remade.reset(seed=np.int32(3))
    assert trace(remade) == trace(env)


@pytest.mark.parametrize("action", [-1, 999, 0.5, "0", None, [0, 0]])
def test_an_action_outside_the_space_changes_nothing(name, action):
    env, twin = gym.make(name), gym.make(name)
    env.reset(seed=0), twin.reset(seed=0)
    assert trace(env, 1) == trace(twin, 1)
    with pytest.raises(ValueError, match="outside Discrete"):
        env.step(action)
    assert trace(env) == trace(twin)


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_the_rendering_follows_the_state(name, mode):
    env = gym.make(name, render_mode=mode)
    pictures = []
    for seed in range(4):
        env.reset(seed=seed)
        pictures.append(env.render())
        trace(env, 1)
        pictures.append(env.render())
    env.reset(seed=0)
    assert np.array_equal(env.render(), pictures[0])
    assert any(not np.array_equal(picture, pictures[0]) for picture in pictures)


def test_closing_the_window_stops_only_the_drawing(name):
    with gym.make(name, render_mode="human") as env:
        env.reset(seed=0)
        assert env.unwrapped.window.is_open
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert len(trace(env, 3)) == 3
        assert not env.unwrapped.window.is_open


def test_renders_after_another_environment_has_quit_pygame(name):
    env = gym.make(name, render_mode="rgb_array")
    env.reset(seed=0)
    shape = env.render().shape
    pygame.quit()
    trace(env, 1)
    assert env.render().shape == shape


def test_an_unknown_reset_option_is_named(name):
    with pytest.raises(ValueError, match="did you mean 'state'"):
        gym.make(name).reset(options={"stat": 0})
