"""Checks on the parameters that users pass. Each returns the value as a plain Python one."""

import inspect
import math
from annotationlib import Format
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def whole(name: str, value: Any, low: int = 1, high: int = 2**62) -> int:
    """A whole number from `low` to `high`. Floats such as 1e5 count."""
    value = _plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int:
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if value < low:
        raise ValueError(f"{name} must be at least {low:,}, not {value:,}")
    if value > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value:,}")
    return value


def finite(name: str, value: Any) -> float:
    """A real number that is neither NaN nor infinite."""
    value = _plain(value)
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def number(name: str, value: Any) -> float:
    """A real number, which may be infinite."""
    value = _plain(value)
    if type(value) not in (int, float) or math.isnan(value):
        raise ValueError(f"{name} must be a number, not {value!r:.80}")
    return float(value)


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be text, not {value!r:.80}")
    return value


def row(name: str, value: Any) -> tuple[Any, ...]:
    """A tuple of plain values or of more tuples, which lists may stand for."""
    many = tuple, list, np.ndarray
    if not isinstance(value, many):
        raise ValueError(f"{name} must be a tuple or a list, not {value!r:.80}")
    return tuple(row(name, one) if isinstance(one, many) else _plain(one) for one in value)


def reward(value: Any) -> float:
    """A finite reward. Gymnasium allows whatever has `__float__`, such as True."""
    value = _plain(value)
    if type(value) not in (int, float) and not np.ndim(value) and isinstance(value, SupportsFloat):
        value = float(value)
    return finite("the reward", value)


def fraction(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    number = finite(name, value)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {number}")
    return number


def positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    number = finite(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, not {number}")
    return number


def not_negative(name: str, value: Any) -> float:
    """A finite number that is at least 0."""
    number = finite(name, value)
    if number < 0:
        raise ValueError(f"{name} must not be negative, but is {number}")
    return number


def seed(value: Any) -> int:
    """A seed; for None, a fresh one that can be recorded."""
    if value is None:
        return int(np.random.default_rng().integers(2**63))
    return whole("seed", value, low=0, high=2**128)


def a_seed(name: str, value: Any) -> int:
    return seed(value)


def anything(name: str, value: Any) -> Any:
    """For a setting that is checked elsewhere."""
    return value


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """One of the named choices."""
    if isinstance(value, str) and value in choices:
        return value
    hint = nearest(str(value), choices)
    raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}{hint}")


def nearest(text: str, choices: Collection[str]) -> str:
    """The end of a message that suggests a choice, if any is near."""
    folded = {choice.casefold(): choice for choice in choices}
    nearby = get_close_matches(text.casefold(), folded, 1)
    return "".join(f"; did you mean {folded[near]!r}?" for near in nearby)


def keywords(function: Any) -> list[str] | None:
    """The names that a function takes, or a class with the bases that it hands the rest on to.

    None if it takes any.
    """
    chain = function.__mro__[:-1] if inspect.isclass(function) else ()
    names: list[str] = []
    for link in (
        [vars(c)["__init__"] for c in chain if "__init__" in vars(c)] if chain else [function]
    ):
        given = inspect.signature(link, annotation_format=Format.STRING).parameters.values()
        names += [p.name for p in given if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        if all(p.kind != p.VAR_KEYWORD for p in given):
            return [name for name in dict.fromkeys(names) if name not in ("self", "env")]
    return None if names else []


def flag(name: str, value: Any) -> bool:
    """True or False, which 1 and 0 may stand for."""
    value = _plain(value)
    if type(value) not in (bool, int, float) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r:.80}")
    return bool(value)


def numbers(name: str, value: Any, shape: tuple[int | None, ...]) -> NDArray[np.float64]:
    """A fresh array of finite numbers. None in `shape` stands for any length but 0."""
    try:
        array = np.array(value, np.float64, order="C")
    except TypeError, ValueError:
        raise ValueError(f"{name} must be an array of numbers, not {value!r:.80}") from None
    if not (array.size and fits(array, shape)):
        wanted = str(shape).replace("None", "n")
        raise ValueError(f"{name} must have shape {wanted}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must hold only finite numbers")
    return array


def fits(array: NDArray[Any], shape: tuple[int | None, ...]) -> bool:
    """Whether an array has a shape, in which None stands for any length."""
    lengths = zip(shape, array.shape, strict=False)
    return array.ndim == len(shape) and all(wanted in (None, found) for wanted, found in lengths)


def single_env(env: Any) -> None:
    """Refuse anything but one environment."""
    if not isinstance(env, gym.Env):
        many = isinstance(env, gym.vector.VectorEnv)
        hint = "; the encoders' vector forms are in tdgym.wrappers.vector" if many else ""
        raise TypeError(f"env must be a single environment from gymnasium.make, not {env!r}{hint}")
