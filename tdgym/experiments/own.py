"""Users' own classes and functions in a study: given as they are, or named after an import."""

import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import gymnasium as gym

from tdgym.agents import Agent
from tdgym.agents.saving.subclasses import descendants
from tdgym.wrappers import Encoder

_IMPORTED: dict[str, ModuleType] = {}


class Named(str):
    """The name of a class or a function, which a plan records, and the thing itself."""

    code: Any

    @classmethod
    def of(cls, code: Any) -> Self:
        name = cls(getattr(code, "__name__", None) or getattr(code, "func", type(code)).__name__)
        name.code = code
        return name


def load(*modules: str) -> None:
    """Import the modules that a user names, which may be in the current folder."""
    for module in modules:
        if module.endswith(".py") or not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module):
            raise ValueError(f"{module!r:.80} is not a module's name: for ./mine.py, give mine")
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        _IMPORTED[module] = import_module(module)


def agents() -> dict[str, Any]:
    """Each that has been defined and can be made, by name. The latest of a name counts."""
    return {cls.__name__: cls for cls in descendants(Agent) if not inspect.isabstract(cls)}


def encoders() -> dict[str, Any]:
    return functions() | {cls.__name__: cls for cls in descendants(Encoder)}


def wrappers() -> dict[str, Any]:
    """Those that the modules which have been asked for hold, and their functions."""
    classes = [pair for m in _IMPORTED.values() for pair in inspect.getmembers(m, inspect.isclass)]
    return functions() | {name: cls for name, cls in classes if issubclass(cls, gym.Wrapper)}


def functions() -> dict[str, Any]:
    """Those that the modules which have been asked for define."""
    return {
        name: function
        for module in _IMPORTED.values()
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and name[0] != "_"
    }


def unnamed(value: Any) -> Any:
    """A value, with the code of each `Named` in it."""
    if isinstance(value, list):
        return list(map(unnamed, value))
    return value.code if isinstance(value, Named) else value


def named_in(value: Any) -> Iterator[Named]:
    if isinstance(value, Named):
        yield value
    elif isinstance(value, list | Mapping):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from named_in(part)
