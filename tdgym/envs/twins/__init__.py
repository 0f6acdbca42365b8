"""Twins: `Task`s that stand in for Gymnasium's own in the compiled loops."""

import inspect
import sys
from pkgutil import resolve_name
from typing import Any

import numpy as np

from tdgym.envs.twins.probe import agrees
from tdgym.envs.twins.twin import Twin, Unlike

__all__ = ["Twin", "Unlike", "twin_of"]

KEPT = 32
_TWINS = {
    "classic_control.cartpole:CartPoleEnv": "cart_pole:CartPole",
    "classic_control.mountain_car:MountainCarEnv": "cars:MountainCar",
    "classic_control.continuous_mountain_car:Continuous_MountainCarEnv": "cars:ContinuousCar",
    "classic_control.pendulum:PendulumEnv": "pendulum:Pendulum",
    "classic_control.acrobot:AcrobotEnv": "acrobot:Acrobot",
    "toy_text.blackjack:BlackjackEnv": "blackjack:Blackjack",
    "toy_text.frozen_lake:FrozenLakeEnv": "toy_text:ByTable",
    "toy_text.cliffwalking:CliffWalkingEnv": "toy_text:ByTable",
    "toy_text.taxi:TaxiEnv": "toy_text:Taxi",
}
_PROBED: list[tuple[Any, Twin | None]] = []  # by all that it depends on, the latest first


def twin_of(env: Any) -> Twin:
    """The twin for an unwrapped environment as it is now. Like ones share it.

    Raises:
        Unlike: It has none, or that plays otherwise.
    """
    cls, name = type(env), type(env).__name__
    place = _TWINS.get(f"{cls.__module__.removeprefix('gymnasium.envs.')}:{cls.__qualname__}")
    if place is None or not cls.__module__.startswith("gymnasium.envs."):
        raise Unlike(f"{name} is not one of tdgym's environments or a Task, and has no twin")
    if replaced := [
        key for key, value in vars(env).items() if callable(value) and hasattr(cls, key)
    ]:
        raise Unlike(f"the {replaced[0]} of {name} has been replaced")
    kind = resolve_name(f"{__name__}.{place}")
    for setting in kind._settings():
        if isinstance(getattr(env, setting, None), np.float32 | np.float16):
            raise Unlike(f"the {setting} of {name} is not a float64, and so rounds otherwise")
    try:
        terms = kind.terms(env)
        code = [
            f
            for scope in (cls, sys.modules[cls.__module__])
            for f in vars(scope).values()
            if inspect.isfunction(f)
        ]
        key = cls, code, terms, env.observation_space, env.action_space
        found = [twin for known, twin in _PROBED if known == key]
        if not found:
            new = kind(env, terms)
            found = [new if agrees(new, env) else None]
            _PROBED[:] = [(key, found[0]), *_PROBED[:KEPT]]
    except (Unlike, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unlike(f"the twin of {name} cannot stand in: {error}") from error
    if found[0] is None:
        raise Unlike(f"{name} plays otherwise than its twin")
    return found[0]
