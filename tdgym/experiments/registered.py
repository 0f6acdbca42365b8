"""The environment that a registered id names."""

from collections.abc import Collection
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from tdgym import checks


def spec_of(name: Any, others: Collection[str] = ()) -> EnvSpec:
    """Looks only in Gymnasium's registry, and so imports nothing that the name asks for."""
    if isinstance(name, str) and name in gym.registry:
        return gym.registry[name]
    hint = checks.nearest(str(name), [*others, *gym.registry])
    if ":" in str(name):
        hint = ": import its package first, as --import does, and leave that out of the id"
    raise ValueError(f"no environment is registered as {name!r:.80}{hint}")
