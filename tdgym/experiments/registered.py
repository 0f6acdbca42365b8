"""The environment that a registered id names, and the code behind it."""

import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from tdgym import checks
from tdgym.fingerprint import Fingerprint, digest


def spec_of(name: Any, others: Collection[str] = ()) -> EnvSpec:
    """Looks only in Gymnasium's registry, and so imports nothing that the name asks for."""
    if isinstance(name, str) and name in gym.registry:
        return gym.registry[name]
    hint = checks.nearest(str(name), [*others, *gym.registry])
    if ":" in str(name):
        hint = ": import its package first, as --import does, and leave that out of the id"
    raise ValueError(f"no environment is registered as {name!r:.80}{hint}")


def load(module: str) -> None:
    """Import a module that a user names, which may be in the current folder."""
    if module.endswith(".py") or not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module):
        raise ValueError(f"{module!r:.80} is not a module's name: for ./mine.py, give mine")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    import_module(module)


def creator_of(entry_point: Any) -> Any:
    return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point


@dataclass(frozen=True)
class Code:
    """The code of some environments, by which results are known to be theirs.

    Attributes:
        digests: Of each one's registration under its id, and of the user's code by name.
        steady: Those that a worker must find too.
    """

    specs: list[EnvSpec]
    digests: dict[str, str]
    steady: dict[str, str]

    @property
    def key(self) -> str:
        return digest(repr(self.steady))

    def check(self) -> None:
        """Refuse to run in a worker whose code is not the same."""
        if self.key not in _CHECKED:
            found = _fingerprint(self.specs).digests
            for name in (name for name in self.steady if found.get(name) != self.steady[name]):
                raise ImportError(
                    f"a worker's {name} differs from this process's: after an edit, start Python "
                    "and any cluster again. For a value set since its import, use one worker"
                )
            _CHECKED.add(self.key)


_CHECKED: set[str] = set()
_BEFORE_RUNNING: dict[tuple[str, str], str] = {}


@contextmanager
def code_of(specs: list[EnvSpec]) -> Iterator[Code]:
    """What the environments do to their globals during the block will not count as an edit."""
    found = _fingerprint(specs)
    digests = {name: _BEFORE_RUNNING.get((name, now), now) for name, now in found.digests.items()}
    code = Code(specs, digests, found.steady)
    _CHECKED.add(code.key)
    try:
        yield code
    finally:
        after = _fingerprint(specs).digests
        _BEFORE_RUNNING.update(
            {(name, after[name]): digests[name] for name in digests.keys() & after}
        )


def _fingerprint(specs: list[EnvSpec]) -> Fingerprint:
    creators = [creator_of(spec.entry_point) for spec in specs]
    packages = {getattr(one, "__module__", "").partition(".")[0] for one in creators}
    found = Fingerprint(packages - {"tdgym", "gymnasium", "functools"})
    for spec, creator in zip(specs, creators, strict=True):
        wrappers = [(creator_of(w.entry_point), w.kwargs) for w in spec.additional_wrappers]
        found.add(spec.id, (creator, spec.kwargs, spec.max_episode_steps, wrappers))
    return found
