"""What a file keeps of a user's subclass of an agent: its name, and its own attributes."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from tdgym.agents.saving.archive import Archive
from tdgym.errors import LoadError


def note(agent: Any, base: type, archive: Archive) -> None:
    """Add what an agent has beyond the class of ours that it derives from."""
    if (cls := type(agent)) is base:
        return
    ours = {name for one in base.__mro__ for name in vars(one).get("__static_attributes__", ())}
    own = {name: value for name, value in vars(agent).items() if name not in ours}
    arrays = {name: value.copy() for name, value in own.items() if _is_numbers(value)}
    plain = {name: value for name, value in own.items() if name not in arrays and _is_json(value)}
    archive.put("own", **arrays)
    archive.about["subclass"] = {
        "name": cls.__name__,
        "module": cls.__module__,
        "attributes": plain,
        "unsaved": sorted(own.keys() - arrays.keys() - plain.keys()),
    }


def restored(asked: type, base: type, archive: Archive, make: Callable[[Any], Any]) -> Any:
    """The agent in a file, as the class that it was saved as.

    Args:
        asked: The class whose `load` was called.
        base: The class of ours that the file names.
        archive: The file.
        make: Builds the agent as a class that it is given.
    """
    if not (issubclass(base, asked) or issubclass(asked, base)):
        raise LoadError(f"it holds a {base.__name__}, not a {asked.__name__}: use tdgym.load")
    if (saved := archive.about.get("subclass")) is None:
        return make(base) if issubclass(base, asked) else _constructed(asked, make)

    cls = base if issubclass(base, asked) else asked
    if cls is base or cls.__name__ != saved["name"]:
        cls = _defined(cls, saved["name"], saved["module"])
    if saved["unsaved"]:
        agent = _constructed(cls, make)
        warnings.warn(
            f"a file cannot hold this {cls.__name__}'s {', '.join(saved['unsaved'])}: it has only "
            "what its constructor gives it",
            stacklevel=2,
        )
    else:  # as in unpickling, a constructor that may take other arguments is not needed
        agent = make(base)
        agent.__class__ = cls
    arrays = {k[4:]: v if v.ndim else v[()] for k, v in archive.arrays.items() if k[:4] == "own."}
    vars(agent).update(saved["attributes"], **arrays)
    return agent


def _constructed(cls: type, make: Callable[[Any], Any]) -> Any:
    try:
        return make(cls)
    except TypeError as error:
        raise LoadError(
            f"{cls.__name__} must take env and its settings by name: {error}"
        ) from error


def _defined(root: type, name: str, module: str) -> type:
    """The class of a name among a class's descendants. A script's module has two names."""
    family = [root]
    for member in family:
        family += type.__subclasses__(member)
    # A notebook's cell that is run again leaves the earlier class behind, and the last one counts.
    named = {one.__module__: one for one in family[1:] if one.__name__ == name}
    if module in named or len(named) == 1:
        return named.get(module) or named.popitem()[1]
    raise LoadError(
        f"it holds a {name!s:.60} of {module!s:.60}: define or import that class, and call its load"
    )


def _is_numbers(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"


def _is_json(value: Any) -> bool:
    with suppress(TypeError, ValueError):
        return repr(json.loads(json.dumps(value))) == repr(value)
    return False
