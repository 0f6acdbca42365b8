"""A finite task's exact model, from playing its rules with every outcome of their draws."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from tdgym import checks
from tdgym.fingerprint import Fingerprint

MAX_OUTCOMES, MAX_DRAWS, KEPT = 5_000_000, 100, 2

type Outcome = tuple[float, int, float, bool]
type Table = dict[int, dict[int, list[Outcome]]]

_TABLES: dict[Any, Table] = {}


def evenly(n: int) -> NDArray[np.float64]:
    """Boundaries between n equally likely draws."""
    return np.linspace(0, 1, checks.whole("the outcomes of a step", n, high=MAX_OUTCOMES) + 1)


def identity(task: Any) -> Any:
    """What its model depends on."""
    (code := Fingerprint()).add("task", type(task) if task.rebuildable else task)
    return type(task), repr(task.settings), repr(code.digests)


def table(task: Any) -> Table:
    """Like tasks share one."""
    if (key := identity(task)) not in _TABLES:
        if len(_TABLES) == KEPT:
            del _TABLES[next(iter(_TABLES))]
        _TABLES[key] = _tabulate(task)
    return _TABLES[key]


def start(task: Any) -> NDArray[np.float64]:
    space, seen = task.observation_space, np.zeros(1)
    chances = np.zeros(space.n)
    for rng in _generators(task)():
        task.start(state := task.blank_state(), rng)
        task.observe(state, seen)
        chances[int(seen[0]) - space.start] += rng.chance
    return chances


def _tabulate(task: Any) -> Table:
    space, actions = task.observation_space, range(task.action_space.n)
    places = range(space.start, space.start + space.n)
    generators = _generators(task)
    seen = np.zeros(1)
    least = len(places) * len(actions) * max(len(_edges(task)) - 1, 1)
    checks.whole("the outcomes in the model", least, high=MAX_OUTCOMES)

    def outcomes(first: Any, action: int) -> Iterator[Outcome]:
        for rng in generators():
            reward, terminated = task.move(state := first.copy(), action, rng)
            task.observe(state, seen)
            yield rng.chance, int(seen.item()), float(reward), bool(terminated)

    # The rules need not make sense where no episode goes on from. As in FrozenLake, it ends there.
    found: Table = {place: {a: [(1.0, place, 0.0, True)] for a in actions} for place in places}
    met, count = {places[i] for i in np.flatnonzero(start(task))}, 0
    waiting = list(met)
    while waiting:
        first = task.state_of([place := waiting.pop()])
        for action in actions:
            found[place][action] = listed = list(outcomes(first, action))
            count = checks.whole(
                "the outcomes in the model", count + len(listed), high=MAX_OUTCOMES
            )
            new = {at for _, at, _, ended in listed if not ended and at in places} - met
            met |= new
            waiting += new
    return found


def _edges(task: Any) -> list[float]:
    declared = task.draws()
    return [] if declared is None else np.unique(declared).tolist()


def _generators(task: Any) -> Callable[[], Any]:
    """What gives a generator for each outcome, with its `chance` once it has been used."""
    loaded = [Loaded((low + high) / 2, high - low) for low, high in pairwise(_edges(task))]
    return (lambda: loaded) if loaded else _every_path


class Loaded(NamedTuple):
    """A generator that always draws the same number."""

    draw: float
    chance: float

    def random(self) -> float:
        return self.draw


def _every_path() -> Iterator[Branching]:
    paths: list[list[int]] = [[]]
    while paths:
        yield Branching(paths.pop(), paths)


class Branching:
    """A generator that follows one path of choices, and leaves the other paths for later."""

    def __init__(self, path: list[int], later: list[list[int]]) -> None:
        self.path, self.later, self.depth, self.chance = path, later, 0, 1.0

    def branch(self, chances: Sequence[float]) -> int:
        if self.depth == len(self.path):
            checks.whole("the draws in a step", self.depth + 1, high=MAX_DRAWS)
            first, *others = (i for i, chance in enumerate(chances) if chance > 0)
            self.later += [[*self.path, other] for other in reversed(others)]
            self.path.append(first)
        taken, self.depth = self.path[self.depth], self.depth + 1
        self.chance *= chances[taken]
        return taken

    def random(self) -> Uniform:
        return Uniform(self)

    def integers(self, low: int, high: int | None = None) -> Any:
        return self.choice(range(int(low)) if high is None else range(int(low), int(high)))

    def choice(self, a: Any, *, p: Any = None) -> Any:
        items = range(a) if isinstance(a, int | np.integer) else a
        n = checks.whole("the outcomes of a draw", len(items), high=MAX_OUTCOMES)
        return items[self.branch([1 / n] * n if p is None else p)]

    def __getattr__(self, name: str) -> NoReturn:
        raise ValueError(f"a task that draws from rng.{name} has no exact model")


class Uniform:
    """A number that is known only to lie from `low` to `high`."""

    def __init__(self, rng: Branching) -> None:
        self.rng, self.low, self.high = rng, 0.0, 1.0

    def __lt__(self, bar: float) -> bool:
        share = min(max((bar - self.low) / (self.high - self.low), 0.0), 1.0)
        if below := self.rng.branch([1 - share, share]) == 1:
            self.high = min(self.high, bar)
        else:
            self.low = max(self.low, bar)
        return below

    def __gt__(self, bar: float) -> bool:
        return not self < bar

    def _refuse(self, *other: Any) -> NoReturn:
        raise ValueError("for a model, only compare rng.random(), or declare the task's draws()")

    __le__, __ge__, __array_ufunc__ = __lt__, __gt__, None
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __float__ = _refuse
