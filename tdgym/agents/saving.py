"""What goes into a saved agent, and how it comes back. docs/saving.md has the format."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import gymnasium as gym
import numpy as np

from tdgym import checks
from tdgym.agents import archive as archives
from tdgym.agents import description, vector
from tdgym.agents.archive import Archive
from tdgym.agents.learner import NO_ACTION
from tdgym.agents.schedules import DECAYS, Decay
from tdgym.errors import LoadError

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent


def save(agent: Agent, path: str | PathLike[str]) -> None:
    stepper, weights = agent._stepper, agent.weights
    learner, episode = stepper.learner, stepper.learner.episode
    if not np.isfinite(weights).all():
        raise ValueError("the weights have overflowed, so there is nothing worth saving")
    position = description.position(stepper.env) if agent._trainer.env_seeded else None
    archive = Archive(
        about={**about(agent, stepper.env), "position": position},
        arrays={"weights": weights, "steps": agent.steps},
    )
    archive.put("optimism", paid=learner.clock.paid, underrated=learner.clock.underrated)
    archive.put("random", learning=learner.policy.random.state)
    archive.put("random", predicting=agent._player.actor.policy.random.state)
    archive.put(
        "episode",
        total=episode.total,
        length=episode.length,
        whole=episode.whole,
        action=episode.action,
        rho=episode.rho,
        acted=stepper.acted,
        in_step=stepper.can_continue(),
        observation=stepper.flat_observation(),
    )
    for part in (learner.memory, learner.guard, stepper.history, stepper.masks):
        part.save(archive)
    archive.write(path)


def load(cls: type, path: str | PathLike[str], env: Any, render_mode: str | None) -> Any:
    """Open a file that holds a `cls`, or a class that `cls` derives from."""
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
    from tdgym.agents import AGENTS, GAME_PLAYERS

    if archive.about["agent"] == "FittedQ":
        raise LoadError("a FittedQ needs its regressor again: use FittedQ.load(path, regressor)")
    known: dict[str, Any] = {**AGENTS, **GAME_PLAYERS}
    name = checks.one_of("the agent", archive.about["agent"], known)
    if issubclass(known[name], cls):
        cls = known[name]
    elif _kind(cls) != name:
        raise LoadError(f"it holds a {name}, not a {cls.__name__}: use tdgym.load")
    if name in GAME_PLAYERS:
        return cls.restored(archive, env)
    agent = cls(env, **settings_in(archive))
    shape = agent.weights.shape
    # The steps come first, so that the weights count as up to date.
    agent._clock.steps = archive.number("steps", int, low=0, high=2**62)
    agent.weights = archive.array("weights", np.float64, shape)

    stepper = agent._stepper
    env = stepper.env
    stepper.replace(stepper.learner._replace(memory=stepper.learner.memory.loaded(archive)))
    learner, episode = stepper.learner, stepper.learner.episode
    learner.guard.load(archive)
    stepper.history.load(archive)
    stepper.masks.load(archive)
    learner.clock.paid = archive.number("optimism.paid", bool)
    learner.clock.underrated = archive.number("optimism.underrated", bool)
    learner.clock.episodes = len(stepper.history)
    learner.policy.random.state[:] = archive.array("random.learning", np.uint64, (1,))
    predicting = agent._player.actor.policy.random
    predicting.state[:] = archive.array("random.predicting", np.uint64, (1,))

    episode.total = archive.number("episode.total", float)
    episode.length = archive.number("episode.length", int, low=0, high=agent.steps)
    episode.whole = archive.number("episode.whole", bool)
    episode.rho = archive.number("episode.rho", float, low=0)
    episode.action = archive.number("episode.action", int, NO_ACTION, len(learner.policy.legal) - 1)
    flat = archive.array("episode.observation", stepper.inputs.dtype, (stepper.inputs.size,))
    if episode.action != NO_ACTION and not stepper.read(flat):
        raise stepper.inputs.reject(flat)
    acted = archive.number("episode.acted", bool) and episode.action != NO_ACTION
    in_step = archive.number("episode.in_step", bool)

    # An environment that is in use elsewhere is not moved.
    position, same = archive.about["position"], description.describe(env) == archive.about["env"]
    if position and same and getattr(env.unwrapped, "ticks", None) == 0:
        description.put_back(env, position)
    in_place = bool(position) and same and description.position(env) == position
    stepper.catch_up(flat)
    stepper.acted = acted
    if not (in_place and in_step):
        stepper.mark = None
    agent._trainer.env_seeded = in_place
    return agent


def about(agent: Any, env: gym.Env[Any, Any]) -> dict[str, Any]:
    """What makes an agent like this one."""
    settings = {name: _to_json(value) for name, value in agent.settings.items()}
    return {"agent": _kind(type(agent)), "settings": settings, "env": description.describe(env)}


def settings_in(archive: Archive) -> dict[str, Any]:
    return {name: _from_json(name, value) for name, value in archive.about["settings"].items()}


def _kind(cls: type) -> str:
    """The name of the class, or of the nearest of ours that it derives from."""
    return next(base.__name__ for base in cls.__mro__ if base.__module__.startswith("tdgym."))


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
