"""Prints the steps per CPU second of gymnax, jumanji and pgx. It runs in their own environment.

Each steps a batch inside one jitted `scan`, on one core, with autoreset and given random actions.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import gymnax
import jax
import jumanji.environments
import jumanji.wrappers
import pgx
from pgx.experimental import auto_reset

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # before JAX starts its threads
N = int(sys.argv[1])
KEYS = jax.random.split(jax.random.PRNGKey(0), N)


def rate(step: Callable[..., Any], state: Any, n_actions: int, steps: int) -> float:
    """`step(state, action, key)` gives the next state, and what must not be optimised away."""

    def body(state: Any, inputs: Any) -> Any:
        actions, key = inputs
        state, kept = jax.vmap(step)(state, actions, jax.random.split(key, N))
        return state, jax.tree.map(lambda array: array.sum(), kept)

    inputs = jax.random.randint(KEYS[0], (steps, N), 0, n_actions), jax.random.split(KEYS[1], steps)
    run, rates = jax.jit(lambda state, inputs: jax.lax.scan(body, state, inputs)), []
    for _ in range(4):  # the first compiles
        started = time.process_time()
        jax.block_until_ready(run(state, inputs))
        rates.append(N * steps / (time.process_time() - started))
    return median(rates[1:])


def car() -> float:
    env, params = gymnax.make("MountainCar-v0")

    def step(state: Any, action: Any, key: Any) -> Any:
        observation, state, reward, *_ = env.step(key, state, action, params)
        return state, (observation, reward)

    return rate(step, jax.vmap(env.reset, (0, None))(KEYS, params)[1], 3, 1000)


def tetris() -> float:
    env = jumanji.wrappers.AutoResetWrapper(jumanji.environments.Tetris(num_rows=20, num_cols=10))

    def step(state: Any, action: Any, key: Any) -> Any:
        state, seen = env.step(state, jax.numpy.stack([action // 10, action % 10]))
        return state, (seen.observation.grid, seen.reward)

    return rate(step, jax.vmap(env.reset)(KEYS)[0], 40, 4)


def backgammon() -> float:
    env = pgx.make("backgammon")
    move = auto_reset(env.step, env.init)

    def step(state: Any, action: Any, key: Any) -> Any:
        state = move(state, jax.numpy.argmax(state.legal_action_mask), key)
        return state, (state.observation, state.rewards)

    return rate(step, jax.vmap(env.init)(KEYS), 1, 4)


print(json.dumps({"gymnax": car(), "jumanji": tetris(), "pgx": backgammon()}))
