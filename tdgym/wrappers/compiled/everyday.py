"""The compiled forms of Gymnasium's wrappers that change observations, actions or rewards."""

import inspect
import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.spaces import flat_form, limits, parts_of
from tdgym.envs.twins import Unlike
from tdgym.wrappers.compiled.core import encoded
from tdgym.wrappers.compiled.link import Link, Outcome, Rng


class Transforming(Link):
    """For a wrapper that does its work in a function, which its constructor has made."""

    made_by = ""

    def __init__(self, layer: Any, base: type) -> None:
        super().__init__(layer, base)
        if not getattr(layer.func, "__qualname__", "").startswith(f"{self.made_by}.<locals>"):
            raise Unlike(f"the func of {type(layer).__name__} has been replaced")
        self.enclosed = inspect.getclosurevars(layer.func).nonlocals

    def terms(self) -> Any:
        return self.layer.func, self.layer.observation_space


class Observing(Link):
    def spaces(self) -> tuple[Any, Any]:
        shape = self.layer.observation_space.shape
        if not isinstance(self.layer.observation_space, Box) or not self.fits(shape):
            raise Unlike(f"{type(self.layer).__name__} is compiled only on a Box of floats")
        return self.layer.observation_space, self.layer.env.action_space

    def fits(self, shape: tuple[int, ...]) -> bool:
        inner = self.layer.env.observation_space
        return (
            isinstance(inner, Box)
            and inner.shape == shape
            and inner.dtype in (np.float32, np.float64)
        )


@jit.trusted
class Flatten(NamedTuple):
    """Each number goes to its place. If that starts a one-hot group, it is counted from `low`."""

    places: NDArray[np.int64]
    grouped: NDArray[np.bool_]
    low: NDArray[np.float64]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(out)):
            out[i] = 0
        for i in range(len(self.places)):
            if self.grouped[i]:
                out[self.places[i] + int(observation[i] - self.low[i])] = 1
            else:
                out[self.places[i]] = observation[i]


class FlattenLink(Transforming, Observing):
    made_by = "FlattenObservation.__init__"

    def fits(self, shape: tuple[int, ...]) -> bool:
        return shape == (self._room()[0].sum(),)

    def around(self, inner: Any) -> Any:
        room, grouped, low = self._room()
        return encoded(
            inner, Flatten(room.cumsum() - room, grouped, low), self.layer.observation_space
        )

    def _room(self) -> tuple[Any, Any, Any]:
        space = self.layer.env.observation_space
        low, high = limits(flat_form(space))
        marks = [
            np.full(p.shape or 1, isinstance(p, Discrete | MultiDiscrete)) for p in parts_of(space)
        ]
        grouped = np.concatenate(marks, axis=None)
        return np.where(grouped, high - low + 1, 1).astype(np.int64), grouped, low


@jit.trusted
class Stretch(NamedTuple):
    gradient: NDArray[Any]
    intercept: NDArray[Any]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(out)):
            out[i] = self.gradient[i] * observation[i] + self.intercept[i]


class RescaleLink(Transforming, Observing):
    made_by = "rescale_box"

    def around(self, inner: Any) -> Any:
        code = Stretch(*(np.array(self.enclosed[name]).ravel() for name in Stretch._fields))
        return encoded(inner, code, self.layer.observation_space)


class Running(jit.Variables):
    count: float
    updating: bool


@jit.trusted
class Moments(NamedTuple):
    """A running mean and variance, rounded at each operation as NumPy does in their dtype."""

    mean: NDArray[Any]
    variance: NDArray[Any]
    weights: NDArray[Any]  # the count before and after an update, and ε
    running: Running

    def update(self, numbers: NDArray[Any]) -> None:
        weights, running = self.weights, self.running
        if running.updating:
            weights[0], weights[1] = running.count, running.count + 1
            running.count += 1
            for i in range(len(self.mean)):
                change = numbers[i] - self.mean[i]
                self.mean[i] += change / weights[1]
                spread = self.variance[i] * weights[0] + change * change * weights[0] / weights[1]
                self.variance[i] = spread / weights[1]

    def deviation(self, i: int) -> Any:
        return np.sqrt(self.variance[i] + self.weights[2])

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.update(observation)
        for i in range(len(out)):
            out[i] = (observation[i] - self.mean[i]) / self.deviation(i)


class Normalizing(Link):
    """Its layer keeps a `RunningMeanStd`."""

    kept_as = ""

    def new_moments(self, size: int, dtype: Any) -> Moments:
        arrays = (jit.small(np.zeros(n, dtype)) for n in (size, size, 3))
        self.moments = Moments(*arrays, Running())  # type: ignore[call-arg,arg-type]
        return self.moments

    def pull(self) -> None:
        kept, moments = getattr(self.layer, self.kept_as), self.moments
        moments.mean[:], moments.variance[:] = np.ravel(kept.mean), np.ravel(kept.var)
        moments.weights[2], moments.running.count = self.layer.epsilon, kept.count
        moments.running.updating = self.layer.update_running_mean

    def push(self, seconds: float) -> None:
        kept, moments = getattr(self.layer, self.kept_as), self.moments
        if moments.running.updating:
            shape, kept.count = np.shape(kept.mean), moments.running.count
            kept.mean, kept.var = (
                np.array(a).reshape(shape)[()] for a in (moments.mean, moments.variance)
            )


class NormalizeObservationLink(Normalizing, Observing):
    kept_as = "obs_rms"

    def terms(self) -> Any:
        return np.result_type(self.layer.obs_rms.mean, self.layer.env.observation_space.dtype)

    def around(self, inner: Any) -> Any:
        return encoded(
            inner, self.new_moments(len(inner.out), self.terms()), self.layer.observation_space
        )


@jit.trusted
class Rewarded(NamedTuple):
    out: NDArray[Any]
    inner: Any
    change: Any

    def reset(self, rng: Rng) -> None:
        self.inner.reset(rng)

    def step(self, action: Any, rng: Rng) -> Outcome:
        reward, terminated, truncated = self.inner.step(action, rng)
        return self.change.of(reward, terminated), terminated, truncated


@jit.trusted
class Clip(NamedTuple):
    least: float
    most: float

    def of(self, reward: float, terminated: bool) -> float:
        return min(max(reward, self.least), self.most)


class ClipLink(Transforming):
    made_by = "ClipReward.__init__"

    def __init__(self, layer: Any, base: type) -> None:
        super().__init__(layer, base)
        self.bounds = [layer.func(end) for end in (-math.inf, math.inf)]
        if any(np.ndim(bound) for bound in self.bounds):
            raise Unlike("the bounds of ClipReward are arrays")

    def around(self, inner: Any) -> Any:
        return Rewarded(inner.out, inner, Clip(*map(float, self.bounds)))


@jit.trusted
class ByDeviation(NamedTuple):
    """Divides rewards by the deviation of their discounted sum."""

    moments: Moments
    discounted: NDArray[np.float64]
    gamma: float

    def of(self, reward: float, terminated: bool) -> float:
        self.discounted[0] = self.discounted[0] * self.gamma * (1 - terminated) + reward
        self.moments.update(self.discounted)
        return float(reward / self.moments.deviation(0))


class NormalizeRewardLink(Normalizing):
    kept_as = "return_rms"

    def terms(self) -> Any:
        return self.layer.gamma

    def around(self, inner: Any) -> Any:
        self.discounted = jit.small(np.zeros(1))
        change = ByDeviation(
            self.new_moments(1, np.float64), self.discounted, float(self.layer.gamma)
        )
        return Rewarded(inner.out, inner, change)

    def pull(self) -> None:
        super().pull()
        self.discounted[:] = self.layer.discounted_reward

    def push(self, seconds: float) -> None:
        super().push(seconds)
        self.layer.discounted_reward = np.array(self.discounted)


@jit.trusted
class Tabled(NamedTuple):
    """Hands on a row of a table, in place of its number."""

    out: NDArray[Any]
    inner: Any
    table: NDArray[Any]

    def reset(self, rng: Rng) -> None:
        self.inner.reset(rng)

    def step(self, action: Any, rng: Rng) -> Outcome:
        outcome: Outcome = self.inner.step(self.table[action], rng)
        return outcome


class TableLink(Link):
    """For `ActionTable` and `DiscretizeAction`."""

    def spaces(self) -> tuple[Any, Any]:
        if not isinstance(self.layer.action_space, Discrete):
            raise Unlike(f"the actions of {type(self.layer).__name__} are not Discrete")
        return self.layer.env.observation_space, self.layer.action_space

    def terms(self) -> Any:
        return self._table().tobytes()

    def around(self, inner: Any) -> Any:
        return Tabled(inner.out, inner, self._table())

    def _table(self) -> NDArray[Any]:
        return np.array([self.layer.action(i) for i in range(self.layer.action_space.n)])
