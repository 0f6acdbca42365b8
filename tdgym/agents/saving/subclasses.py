"""What a file keeps of a user's subclass of an agent: its name, and its own attributes."""

import json
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from tdgym import checks
from tdgym.agents.saving.archive import Archive
from tdgym.declared import names_of
from tdgym.errors import LoadError


def note(agent: Any, base: type, archive: Archive) -> None:
    """Add what an agent has beyond the class of ours that it derives from."""
    if (cls := type(agent)) is base:
        return
    ours = names_of(base).union(getattr(cls, "_declared", ()))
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


def revived(
    asked: type, base: Any, archive: Archive, arguments: tuple[Any, ...], settings: dict[str, Any]
) -> Any:
    """A new agent of the class that one in a file was saved as.

    Args:
        asked: The class whose `load` was called.
        base: The class of ours that the file names.
        archive: The file.
        arguments: What the constructor of `base` takes by position.
        settings: And by name.
    """
    saved = archive.about.get("subclass")
    if not (issubclass(base, asked) or issubclass(asked, base)):
        name = saved["name"] if saved else base.__name__
        raise LoadError(f"it holds a {name!s:.60}, not a {asked.__name__}: use tdgym.load")
    cls: Any = base if issubclass(base, asked) else asked
    if saved and (cls is base or cls.__name__ != saved["name"]):
        cls = defined(cls, saved["name"], saved["module"])
    if cls is base:
        return base(*arguments, **settings)

    try:
        if not saved or saved["unsaved"]:
            agent = cls(*arguments, **settings)
        else:  # as in unpickling, a constructor that may take other arguments is not needed
            put_back(agent := cls.__new__(cls), archive)
            if cls.settings is not base.settings:  # what it adds to them is among its attributes
                known = [*(checks.keywords(base) or ()), *getattr(cls, "_declared", ())]
                settings = {name: settings[name] for name in known if name in settings}
            base.__init__(agent, *arguments, **settings)
    except TypeError as error:
        raise LoadError(
            f"{cls.__name__} must take env and its settings by name: {error}"
        ) from error
    if saved and saved["unsaved"]:
        warnings.warn(
            f"a file cannot hold this {cls.__name__}'s {', '.join(saved['unsaved'])}: it has only "
            "what its constructor gives it",
            stacklevel=2,
        )
    return agent


def put_back(agent: Any, archive: Archive) -> None:
    """Give an agent the attributes of its own that were saved."""
    arrays = {k[4:]: v if v.ndim else v[()] for k, v in archive.arrays.items() if k[:4] == "own."}
    vars(agent).update(archive.about.get("subclass", {}).get("attributes", {}), **arrays)


def descendants(root: type) -> list[Any]:
    """In the order of their definition, generation by generation."""
    family = [root]
    for member in family:
        family += type.__subclasses__(member)
    return family[1:]


def defined(root: type, name: str, module: str) -> Any:
    """The class of a name among a class's descendants. A script's module has two names."""
    # A notebook's cell that is run again leaves the earlier class behind, and the last one counts.
    named = {one.__module__: one for one in descendants(root) if one.__name__ == name}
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
