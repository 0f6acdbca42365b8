"""Who takes part in the comparison on each task, and with what settings."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, OneOf, Tuple

from tdgym.agents import LinearDecay
from tdgym.experiments.comparisons.terms import RAW, Contest, Entrant, Features
from tdgym.experiments.own import Named, load
from tdgym.experiments.registered import spec_of
from tdgym.wrappers import layers
from tdgym.wrappers.bounds import ABSURD

NAMES = {
    "mountain-car": "tdgym/MountainCar-v0",
    "random-walk": "tdgym/RandomWalk-v0",
    "puddle-world": "tdgym/PuddleWorld-v0",
    "tetris": "tdgym/Tetris-v0",
    "backgammon": "tdgym/Backgammon-v0",
}
USUAL_STEPS, CAR_STEPS = 100_000, 120_000
MOST_TILED = 256  # dimensions

# RL Baselines3 Zoo's budgets and settings for MountainCar-v0.
_ON_POLICY = {"n_envs": 16, "normalize": True, "ent_coef": 0.0}
_DQN = {"learning_rate": 4e-3, "batch_size": 128, "buffer_size": 10_000, "learning_starts": 1000}
_DQN |= {"gamma": 0.98, "target_update_interval": 600, "train_freq": 16, "gradient_steps": 8}
_DQN |= {"exploration_fraction": 0.2, "exploration_final_eps": 0.07}
ZOO: dict[str, tuple[int, dict[str, Any]]] = {
    "DQN": (120_000, {**_DQN, "policy_kwargs": {"net_arch": [256, 256]}}),
    "PPO": (10**6, _ON_POLICY | {"n_steps": 16, "gae_lambda": 0.98, "gamma": 0.99, "n_epochs": 4}),
    "A2C": (10**6, _ON_POLICY),
}

TILES = Features("tiles", "TileCoding")
FINE_TILES = Features("fine tiles", "TileCoding", {"tiles": 14})


def named(task: str | type) -> EnvSpec:
    if isinstance(task, type):
        return spec_of(Named.of(task))
    module, _, name = str(task).rpartition(":")
    if module:  # Gymnasium's way to name an environment with the package that registers it
        load(module)
    return spec_of(NAMES.get(name, name), NAMES)


def contest(spec: EnvSpec, steps: int | None) -> Contest:
    return _KNOWN.get(spec.id, _any_other)(spec, steps)


def _car(spec: EnvSpec, asked: int | None) -> Contest:
    steps = asked or CAR_STEPS
    entrants = [
        Entrant("Sarsa", FINE_TILES, steps, _tuned_sarsa(steps), "tuned"),
        Entrant("Sarsa", TILES, steps),
        Entrant("QLearning", TILES, steps),
        Entrant("Sarsa", RAW, steps),
    ]
    for agent, (tuned_for, settings) in ZOO.items():
        entrants += [Entrant(agent, x, steps, settings, "RL Zoo") for x in (RAW, TILES)]
        if CAR_STEPS <= steps != tuned_for:
            entrants.append(Entrant(agent, RAW, tuned_for, settings, "RL Zoo"))
    return Contest(spec, steps, entrants, max_steps=1000)


def _tuned_sarsa(steps: int) -> dict[str, Any]:
    """The best of examples/tune-car.toml, which has seeds of its own."""
    alpha, epsilon = LinearDecay(0.04, 0, steps=steps), LinearDecay(0.15, 0.02, steps=steps)
    return {"alpha": alpha, "epsilon": epsilon, "gamma": 0.98, "lam": 0.85}


def _walk(spec: EnvSpec, asked: int | None) -> Contest:
    steps, kinds = asked or USUAL_STEPS, (RAW, Features("10 groups", "StateAggregation"))
    entrants = [Entrant("TD", x, steps) for x in kinds]
    entrants += [
        Entrant(a, x, steps, {"gamma": 1.0}, "defaults, γ = 1")
        for a in ("PPO", "A2C")
        for x in kinds
    ]
    return Contest(spec, steps, entrants, max_steps=1, measure="value error")


def _tetris(spec: EnvSpec, asked: int | None) -> Contest:
    board = Features("22 features", "TetrisFeatures")
    after = Features("afterstates", "AfterstateFeatures")
    pairs = [
        ("AfterstateTD", after),
        ("Sarsa", board),
        *(("MaskablePPO", x) for x in (RAW, board, after)),
    ]
    steps = asked or USUAL_STEPS
    return Contest(spec, steps, [Entrant(*pair, steps) for pair in pairs], max_steps=10**6)


def _backgammon(spec: EnvSpec, asked: int | None) -> Contest:
    board = Features("198 inputs", "TesauroFeatures")
    after = Features("afterstates", "AfterstateFeatures")
    pairs = [
        ("AfterstateTD", after),
        *((a, x) for a in ("Sarsa", "MaskablePPO") for x in (RAW, board)),
    ]
    steps = asked or USUAL_STEPS
    return Contest(spec, steps, [Entrant(*pair, steps) for pair in pairs], max_steps=10**4)


def _any_other(spec: EnvSpec, asked: int | None) -> Contest:
    steps, bare = asked or USUAL_STEPS, Contest(spec, 0, [], spec.max_episode_steps or 10**4)
    with bare.make(RAW) as env:
        if layers.discrete_actions(env).start:
            raise ValueError(
                f"Stable-Baselines3 needs actions that start at 0, not {env.action_space}"
            )
        for part in filter(_is_unusable, _parts(env.observation_space)):
            raise ValueError(
                f"the agents need observations of a fixed count of numbers, and {spec.id}'s hold a "
                f"{type(part).__name__}: register it under a wrapper such as FilterObservation"
            )
        bare = replace(bare, flatten=not _is_plain(env.observation_space))
        masked = "action_mask" in env.reset(seed=0)[1]
    with bare.make(RAW) as env:
        kinds = [RAW, *_tiles(env)]
    pairs = [(agent, kinds[-1]) for agent in ("Sarsa", "QLearning")] + [("Sarsa", RAW)] * (
        len(kinds) - 1
    )
    pairs += [(agent, x) for agent in [*ZOO, *["MaskablePPO"] * masked] for x in kinds]
    return replace(bare, steps=steps, entrants=[Entrant(*pair, steps) for pair in pairs])


def _parts(space: gym.Space[Any]) -> list[gym.Space[Any]]:
    if not isinstance(space, Dict | Tuple):
        return [space]
    inner = space.values() if isinstance(space, Dict) else space
    return [part for one in inner for part in _parts(one)]


def _is_unusable(space: gym.Space[Any]) -> bool:
    return not isinstance(space, Box | Discrete | MultiBinary | MultiDiscrete | OneOf)


def _is_plain(space: gym.Space[Any]) -> bool:
    """Whether both libraries read a space as it is."""
    known = isinstance(space, Box | Discrete | MultiBinary | MultiDiscrete)
    return known and len(space.shape or ()) < 2 and not np.any(getattr(space, "start", 0))


def _tiles(env: gym.Env[Any, Any]) -> list[Features]:
    """Tile coding that suits a `Box`, with few enough tiles for a network to take them one-hot."""
    space = env.observation_space
    if not isinstance(space, Box) or (n := space.low.size) > MOST_TILED:
        return []
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    if (unbounded := np.maximum(-low, high) >= ABSURD).any():
        seen = _random_play(env)
        spare = np.where(np.ptp(seen, axis=0), 0, 1)
        low = np.where(unbounded, seen.min(axis=0) - spare, low)
        high = np.where(unbounded, seen.max(axis=0) + spare, high)
    settings: dict[str, Any] = {
        "low": low.tolist(),
        "high": high.tolist(),
        "tiles": 8 if n < 3 else 4,
    }
    if n > 4:
        settings |= {"tilings": 4, "subsets": list(combinations(range(n), 2 if n <= 8 else 1))}
    return [Features("tiles", "TileCoding", settings)]


def _random_play(env: gym.Env[Any, Any], steps: int = 5000) -> Any:
    seen = [np.array(env.reset(seed=0)[0])]
    for action in np.random.default_rng(0).integers(layers.discrete_actions(env).n, size=steps):
        observation, _, terminated, truncated, _ = env.step(action)
        seen.append(np.array(env.reset()[0] if terminated or truncated else observation))
    return np.reshape(seen, (len(seen), -1)).astype(float)


_KNOWN: dict[str, Callable[[EnvSpec, int | None], Contest]] = {
    "MountainCar-v0": _car,
    NAMES["mountain-car"]: _car,
    NAMES["random-walk"]: _walk,
    NAMES["tetris"]: _tetris,
    NAMES["backgammon"]: _backgammon,
}
