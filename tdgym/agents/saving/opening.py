"""Saving and opening any agent, with its environment. docs/saving.md has the format."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import gymnasium as gym

from tdgym import checks
from tdgym.agents import vector
from tdgym.agents.learning import snapshot
from tdgym.agents.learning.schedules import DECAYS, Decay
from tdgym.agents.saving import archive as archives
from tdgym.agents.saving import description, subclasses
from tdgym.agents.saving.archive import Archive
from tdgym.errors import LoadError

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent


def save(agent: Agent, path: str | PathLike[str]) -> None:
    archive = begin(agent, description.describe(agent._stepper.env))
    snapshot.write(agent, archive)
    archive.write(path)


def checkpoint(agent: Any, path: str | PathLike[str]) -> None:
    """Save in mid-run. A full disk may have room by the next time, so it must not end the run."""
    try:
        agent.save(path)
    except OSError as error:
        warnings.warn(f"{error}; learning goes on without this checkpoint", stacklevel=2)


def load(cls: type, path: str | PathLike[str], env: Any, render_mode: str | None) -> Any:
    """Open a file that holds a `cls`, or a class of ours that `cls` derives from."""
    with opened(path, env, render_mode) as (archive, fitting_env):
        return _restore(cls, archive, fitting_env)


@contextmanager
def opened(
    path: str | PathLike[str], env: Any, render_mode: str | None = None
) -> Iterator[tuple[Archive, Any]]:
    """A saved file and an environment that fits it. Any error in the block counts as damage."""
    given = None if isinstance(env, str | None) else vector.single(env)
    if render_mode is not None:
        checks.one_of("render_mode", render_mode, ["human", "rgb_array", "ansi"])
        if given is not None:
            raise ValueError(
                "render_mode= is for an environment that load makes, not one passed in"
            )
    if isinstance(env, str):
        gym.make(env).close()  # so that a wrong name is not blamed on the file

    with Path(path).expanduser().open("rb") as file:
        try:
            archive = archives.read(file)
            described = archive.about["env"]
            if given is None:
                given = env = description.rebuild(described, env, render_mode)
            if given is env:
                given = env = description.with_declared_rows(given, described)
            description.adopt_statistics(given, described)
            if difference := description.difference(given, described):
                raise LoadError(f"env= does not give the features it learned with: {difference}")
            yield archive, env
        except LoadError as error:
            raise LoadError(f"cannot load {path}: {error}") from error.__cause__
        except Exception as error:
            raise LoadError(
                f"cannot load {path}: it is damaged ({type(error).__name__}: {error!s:.200}); "
                "use another copy, or train again"
            ) from error


def _restore(cls: Any, archive: Archive, env: vector.AnyEnv) -> Any:
    name, known = archive.about["agent"], _known()
    if name == "FittedQ":
        raise LoadError("a FittedQ needs its regressor again: use FittedQ.load(path, regressor)")
    if name not in known:
        raise LoadError(f"it holds a {name!s:.60}, which this tdgym does not have: upgrade tdgym")
    return subclasses.restored(cls, known[name], archive, lambda kind: kind.restored(archive, env))


def begin(agent: Any, env: description.Description) -> Archive:
    """An archive with what makes an agent like this one."""
    base = next((cls for cls in type(agent).__mro__ if cls in _known().values()), type(agent))
    settings = {name: _to_json(value) for name, value in agent.settings.items()}
    archive = Archive({"agent": base.__name__, "settings": settings, "env": env})
    subclasses.note(agent, base, archive)
    return archive


def _known() -> dict[str, Any]:
    from tdgym.agents import AGENTS, GAME_PLAYERS, FittedQ

    return {**AGENTS, **GAME_PLAYERS, "FittedQ": FittedQ}


def settings_in(archive: Archive, cls: type) -> dict[str, Any]:
    """For a class of ours, they leave out any that a subclass has added."""
    saved = archive.about["settings"]
    if "subclass" in archive.about and cls in _known().values():
        saved = {name: saved[name] for name in checks.keywords(cls) or () if name in saved}
    return {name: _from_json(name, value) for name, value in saved.items()}


@dataclass
class Unsaved:
    """Stands in for a Python function, which a file cannot hold."""

    name: str

    def __call__(self, *arguments: Any) -> NoReturn:
        raise ValueError(
            f"{self.name} was a Python function, which is not saved: set agent.{self.name} again"
        )


def _to_json(setting: Any) -> Any:
    if isinstance(setting, Decay):
        return {"kind": type(setting).__name__, **asdict(setting)}
    return {"kind": "function"} if callable(setting) else setting


def _from_json(name: str, value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind = value.pop("kind")
    return Unsaved(name) if kind == "function" else DECAYS[kind](**value)
