"""Holds a twin against the environment that it is to stand in for."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np

from tdgym.envs.twins.twin import Twin

EPISODES, STEPS = 24, 5
CLOSE = 1e-6, 1e-7  # relative and absolute: float32's, since NumPy's sines differ by CPU


def agrees(twin: Twin, env: Any) -> bool:
    """Whether they play alike, from the start and from anywhere. It leaves both as they are."""
    env, chance = copy.copy(env), np.random.default_rng(0)
    env.render_mode, env.np_random, rng = None, np.random.default_rng(1), np.random.default_rng(1)
    actions, mine, theirs = copy.deepcopy(env.action_space), list[Any](), list[Any]()
    actions.seed(0)

    def note(observation: Any, info: dict[str, Any], *outcome: Any) -> None:
        seen = np.zeros(twin.observation_space.shape or 1)
        legal = np.ones(getattr(actions, "n", 1), bool)
        twin.observe(state, seen)
        twin.allow(state, legal)
        mine.extend([*seen, *legal, *state, rng.random()])
        mask = info.get("action_mask", np.ones_like(legal))
        theirs.extend(
            [*np.ravel(observation), *mask, *twin.read(env), env.np_random.random(), *outcome]
        )

    for episode in range(EPISODES):
        twin.start(state := twin.blank_state(), rng)
        note(*env.reset())
        if episode % 4:
            twin.anywhere(state, chance)
            twin.write(state, env, None)
        for _ in range(STEPS):
            action = (
                actions.sample() if isinstance(actions, gym.spaces.Box) else int(actions.sample())
            )
            observation, reward, terminated, truncated, info = env.step(action)
            outcome = twin.move(state, action, rng)
            note(observation, info, reward, terminated, truncated)
            mine.extend([*outcome, False])
            if terminated or outcome[1]:
                break
    return len(mine) == len(theirs) and np.allclose(mine, theirs, *CLOSE)
