"""Step sizes and exploration rates that change as learning goes on."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

from tdgym import checks, jit

CONSTANT, LINEAR, EXPONENTIAL, HARMONIC, SETTLING, UNLESS_OPTIMISTIC = range(6)


@dataclass(frozen=True)
class Decay:
    """Goes from `start` to `end` over the agent's first `steps` or `episodes`, then stays."""

    shape: ClassVar[int]

    start: float
    end: float
    _: KW_ONLY
    steps: int | None = None
    episodes: int | None = None

    def __post_init__(self) -> None:
        check = checks.finite if self.shape == LINEAR else checks.positive
        if (self.steps is None) == (self.episodes is None):
            raise ValueError("a schedule needs its length in either steps= or episodes=")
        unit = "episodes" if self.steps is None else "steps"
        plain = {"start": check("start", self.start), "end": check("end", self.end)}
        vars(self).update(plain, **{unit: checks.whole(unit, getattr(self, unit))})


class LinearDecay(Decay):
    """A straight line from `start` to `end`, over `steps=` or `episodes=`."""

    shape = LINEAR


class ExponentialDecay(Decay):
    """The same factor each time, from `start` to `end`, over `steps=` or `episodes=`."""

    shape = EXPONENTIAL


class HarmonicDecay(Decay):
    """Falls like 1/t from `start` to `end`, over `steps=` or `episodes=`."""

    shape = HARMONIC


DECAYS = {cls.__name__: cls for cls in (LinearDecay, ExponentialDecay, HarmonicDecay)}

# A function takes the number of steps learned so far.
type Rate = float | Decay | Callable[[int], float]


class Clock(jit.Variables):
    """How far learning has come."""

    steps: int
    episodes: int
    paid: bool  # whether a reward has been negative
    underrated: bool  # whether one has been positive, or a weight has been set negative


class Curve(jit.Variables):
    shape: int
    start: float
    end: float
    length: float
    in_episodes: bool


@jit.trusted
class Schedule(NamedTuple):
    """A rate, as compiled code reads it."""

    curve: Curve
    clock: Clock

    def now(self) -> float:
        curve = self.curve
        if curve.shape == CONSTANT:
            return curve.start
        if curve.shape == UNLESS_OPTIMISTIC:
            return 0.0 if self.clock.paid and not self.clock.underrated else curve.start
        done = (self.clock.episodes if curve.in_episodes else self.clock.steps) / curve.length
        if curve.shape == SETTLING:
            return min(curve.end, curve.start / math.sqrt(max(done, 1.0)))
        if done >= 1:
            return curve.end
        if curve.shape == LINEAR:
            return curve.start + done * (curve.end - curve.start)
        if curve.shape == EXPONENTIAL:
            return float(curve.start * (curve.end / curve.start) ** done)
        return 1 / ((1 - done) / curve.start + done / curve.end)


class Dial:
    """A rate as a user sets it: a number, a `Decay`, or a Python function of the steps so far."""

    def __init__(self, name: str, check: Callable[[str, Any], float]) -> None:
        self.name = name
        self.curve = Curve()
        self.rate: Rate = 0.0
        self._check = check

    def set(self, rate: Rate) -> None:
        curve = self.curve
        if isinstance(rate, Decay):
            curve.start, curve.end = (self._check(self.name, at) for at in (rate.start, rate.end))
            curve.shape, curve.in_episodes = rate.shape, rate.steps is None
            curve.length = rate.steps or rate.episodes or 1
        else:
            if not callable(rate):
                rate = curve.start = self._check(self.name, rate)
            curve.shape = CONSTANT
        self.rate = rate

    def settle_after(self, steps: int) -> None:
        """Hold the present number for so many steps, then let it fall as 1/√t."""
        self.curve.shape, self.curve.length, self.curve.in_episodes = SETTLING, steps, False
        self.cap(1.0)

    def cap(self, share: float) -> None:
        """Keep a settling rate to at most this share of its first value."""
        if self.curve.shape == SETTLING:
            self.curve.end = share * self.curve.start

    def consult(self, steps: int) -> None:
        """If the rate is a Python function, write down its value for compiled code."""
        if callable(self.rate):
            self.curve.start = self._check(self.name, self.rate(steps))
