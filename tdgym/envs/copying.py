"""A copy of anyone's environment that plays the same task, and disturbs nothing of the first's."""

import copy
import operator
import sys
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from types import CellType, FunctionType
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import RecordVideo

from tdgym.envs.base import TaskEnv

type Env = gym.Env[Any, Any]
type Memo = dict[int, Any]  # as in copy.deepcopy: what stands for each object, by its id


def layers_of(env: Env) -> list[Any]:
    """An environment and its wrappers, innermost first."""
    return [*layers_of(env.env), env] if isinstance(env, gym.Wrapper) else [env]


def recorders(env: Env) -> list[Any]:
    """The wrappers that write files: `RecordVideo`, and Stable-Baselines3's `Monitor`."""
    kinds = RecordVideo, *loaded("stable_baselines3.common.monitor", "Monitor")
    return [layer for layer in layers_of(env) if isinstance(layer, kinds)]


def duplicate(env: Env, *, films: str | None = None, memo: Memo | None = None) -> Env:
    """A copy, which writes no logs.

    Args:
        env: The original.
        films: A word to name the films of any `RecordVideo` by. Without one, it makes none.
        memo: Filled as by `copy.deepcopy`, to go on and copy what holds the environment.
    """
    memo = {} if memo is None else memo
    originals, writers = layers_of(env), recorders(env)
    shared = *loaded("pygame.time", "Clock"), *loaded("pygame.font", "Font")
    memo |= {id(v): v for one in originals for v in vars(one).values() if isinstance(v, shared)}
    if (display := sys.modules.get("pygame.display")) and display.get_init():
        memo[id(display.get_surface())] = display.get_surface()
    for layer in writers:
        written = layer.recorded_frames if isinstance(layer, RecordVideo) else layer.results_writer
        memo[id(written)] = [] if isinstance(layer, RecordVideo) else None
    try:
        if isinstance(env.unwrapped, gym.utils.EzPickle):
            _rebuild(env.unwrapped, memo)
        twin = copy.deepcopy(env, memo)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"this needs a copy of the environment, which cannot be made ({error}): pass evaluate "
            "a second one as env=, or Clustering its samples="
        ) from error

    twins = dict(zip(map(id, originals), layers_of(twin), strict=True))
    for layer in twins.values():
        functions = {k: v for k, v in vars(layer).items() if isinstance(v, FunctionType)}
        vars(layer).update({k: _rebound(function, twins) for k, function in functions.items()})
    for layer in recorders(twin):
        if isinstance(layer, RecordVideo):
            _film_apart(layer, films)
        else:
            layer.allow_early_resets = True
    return twin


def discard(twin: Env) -> None:
    """Finish a copy's film, and close what is its own. Gymnasium's `close` would quit pygame."""
    for layer in recorders(twin):
        if isinstance(layer, RecordVideo) and layer.recording:
            layer.stop_recording()  # type: ignore[no-untyped-call]
    core = twin.unwrapped
    rebuilt = isinstance(core, gym.utils.EzPickle) and core.render_mode is None
    if isinstance(core, TaskEnv) or rebuilt:
        core.close()


def loaded(module: str, name: str) -> tuple[type, ...]:
    """A class, unless its module has not been imported, so that nothing can be of it."""
    return (getattr(sys.modules[module], name),) if module in sys.modules else ()


def _rebuild(core: Any, memo: Memo) -> None:
    """Copy an `EzPickle`, which would only be built anew, and lose all that has been set on it."""
    twin = copy.deepcopy(core, memo)
    for name, value in vars(core).items():
        trial = dict(memo)
        with suppress(TypeError, ValueError):  # a simulator in C stays as the constructor made it
            vars(twin)[name] = copy.deepcopy(value, trial)
            memo |= trial


def _rebound(function: FunctionType, twins: dict[int, Any]) -> FunctionType:
    """A function, such as a wrapper's lambda, that reads the copy wherever it read the original."""
    code, scope, cells = function.__code__, function.__globals__, list(function.__closure__ or ())
    named = {name: twins[id(scope[name])] for name in code.co_names if id(scope.get(name)) in twins}
    for i, cell in enumerate(cells):
        with suppress(ValueError, KeyError):  # it is empty, or holds something else
            cells[i] = CellType(twins[id(cell.cell_contents)])
    defaults = tuple(twins.get(id(value), value) for value in function.__defaults__ or ())
    given = function.__closure__ or (), function.__defaults__ or ()
    if not named and all(map(operator.is_, (*cells, *defaults), chain(*given), strict=True)):
        return function
    scope = scope | named if named else scope
    rebound = FunctionType(code, scope, None, defaults, tuple(cells), function.__kwdefaults__)
    vars(rebound).update(vars(function))
    return rebound


def _film_apart(recorder: RecordVideo[Any, Any], word: str | None) -> None:
    recorder.recording, recorder.episode_id, recorder.step_id = False, -1, -1
    if word is None:
        recorder.episode_trigger = recorder.step_trigger = None
        return
    taken = [path.name for path in Path(recorder.video_folder).iterdir()]
    prefixes = (f"{recorder.name_prefix}-{word}-{n}" for n in count(1))
    recorder.name_prefix = next(p for p in prefixes if not any(f"{p}-" in name for name in taken))
