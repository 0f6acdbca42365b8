"""Reading and resetting anyone's vector environment, one of its environments at a time."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from numpy.typing import NDArray

type Vector = VectorEnv[Any, Any, Any]
type Info = dict[str, Any]


def autoreset_mode(envs: Vector) -> AutoresetMode:
    declared = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    return AutoresetMode(getattr(envs.unwrapped, "autoreset_mode", declared))


def wrappers_of(envs: Vector) -> list[Any]:
    """The wrappers around a vector environment, outermost first."""
    return [envs, *wrappers_of(envs.env)] if isinstance(envs, VectorWrapper) else []


def entry(infos: Info | list[Info], key: str, i: int) -> Any:
    """What environment i's info has under a key, or None. `DictInfoToList` makes infos a list."""
    if isinstance(infos, list):
        return infos[i].get(key)
    if key not in infos or not (f"_{key}" not in infos or infos[f"_{key}"][i]):
        return None
    return info_of(infos[key], i) if isinstance(infos[key], dict) else infos[key][i]


def info_of(infos: Info | list[Info], i: int) -> Info:
    """The info of environment i."""
    if isinstance(infos, list):
        return infos[i]
    keys = (key for key in infos if key[0] != "_")
    return {
        key: entry(infos, key, i) for key in keys if f"_{key}" not in infos or infos[f"_{key}"][i]
    }


class ResetOnly(dict[str, Any]):
    """The options that reset some environments of a vector.

    Gymnasium's vectors pop the mask before their wrappers look for it, so that the statistics of
    all the episodes would start again. From these, it can be popped any number of times.
    """

    def __init__(self, which: NDArray[np.bool_], options: Info | None = None) -> None:
        super().__init__(options or {}, reset_mask=which)
        self.which = which

    def __contains__(self, key: object) -> bool:
        return key == "reset_mask" or super().__contains__(key)

    def pop(self, key: str, *default: Any) -> Any:
        return super().pop(key, *((self.which,) if key == "reset_mask" else default))
