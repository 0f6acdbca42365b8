"""The environment that a registered id names, and the code behind it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from tdgym import checks
from tdgym.agents.saving.opening import SHIPPED
from tdgym.experiments.own import Named
from tdgym.fingerprint import Fingerprint, digest
from tdgym.wrappers import ENCODERS


def spec_of(name: Any, others: Collection[str] = ()) -> EnvSpec:
    """Looks only in Gymnasium's registry, and so imports nothing that the name asks for."""
    if isinstance(name, Named):
        cls: Any = name.code
        if not (isinstance(name.code, type) and issubclass(name.code, gym.Env)):
            raise ValueError(f"an environment is a registered id or a class, not {name.code!r:.80}")
        specs = [spec for spec in gym.registry.values() if spec.entry_point is cls]
        if len(specs) > 1:
            raise ValueError(f"{name} has several ids: give one, such as {specs[0].id}")
        return specs[0] if specs else EnvSpec(str(name), cls)
    if isinstance(name, str) and name in gym.registry:
        return gym.registry[name]
    hint = checks.nearest(str(name), [*others, *gym.registry])
    if ":" in str(name):
        hint = ": import its package first, as --import does, and leave that out of the id"
    raise ValueError(f"no environment is registered as {name!r:.80}{hint}")


def creator_of(entry_point: Any) -> Any:
    return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point


@dataclass(frozen=True)
class Code:
    """The code of some environments and a user's other parts, which results are known by.

    Attributes:
        modules: The user's, which are not installed.
        digests: Of each one's registration under its id, and of the user's code by name.
        steady: Those that a worker must find too.
    """

    specs: list[EnvSpec]
    parts: list[Any]
    modules: set[str]
    digests: dict[str, str]
    steady: dict[str, str]

    @property
    def key(self) -> str:
        return digest(repr(self.steady))

    def check(self) -> None:
        """Refuse to run in a worker whose code is not the same."""
        if self.key not in _CHECKED:
            found = _fingerprint(self.specs, self.parts).digests
            for name in (name for name in self.steady if found.get(name) != self.steady[name]):
                raise ImportError(
                    f"a worker's {name} differs from this process's: after an edit, start Python "
                    "and any cluster again. For a value set since its import, use one worker"
                )
            _CHECKED.add(self.key)


_OURS = [*SHIPPED.values(), *ENCODERS.values()]
_CHECKED: set[str] = set()
_BEFORE_RUNNING: dict[tuple[str, str], str] = {}


@contextmanager
def code_of(specs: list[EnvSpec], named: Iterable[Named] = ()) -> Iterator[Code]:
    """What the environments do to their globals during the block will not count as an edit."""
    parts = [name.code for name in sorted(named) if name.code not in _OURS]
    found = _fingerprint(specs, parts)
    digests = {name: _BEFORE_RUNNING.get((name, now), now) for name, now in found.digests.items()}
    code = Code(specs, parts, found.modules, digests, found.steady)
    _CHECKED.add(code.key)
    try:
        yield code
    finally:
        after = _fingerprint(specs, parts).digests
        _BEFORE_RUNNING.update(
            {(name, after[name]): digests[name] for name in digests.keys() & after}
        )


def _fingerprint(specs: list[EnvSpec], parts: list[Any]) -> Fingerprint:
    creators = [creator_of(spec.entry_point) for spec in specs]
    packages = {getattr(one, "__module__", "").partition(".")[0] for one in (*creators, *parts)}
    found = Fingerprint(packages - {"tdgym", "gymnasium", "functools"})
    for spec, creator in zip(specs, creators, strict=True):
        wrappers = [(creator_of(w.entry_point), w.kwargs) for w in spec.additional_wrappers]
        found.add(spec.id, (creator, spec.kwargs, spec.max_episode_steps, wrappers))
    for part in parts:
        found.add(str(Named.of(part)), part)
    return found
