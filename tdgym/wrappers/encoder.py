"""The base of every feature encoder."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.spaces import flat_form
from tdgym.settings import Settled
from tdgym.wrappers.observations import Observations, Range, accepted
from tdgym.wrappers.own_code import own_code

MAX_FEATURES = 2**24
MAX_DENSE = 2**20  # where each feature must be worked out at every step

# The encoders that a saved file or a sweep can name. The package's __init__ lists them.
ENCODERS: dict[str, Callable[..., Encoder]] = {}


class Code(Protocol):
    """An encoding, as a `jit.trusted` that both the wrapper and the compiled loop call."""

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        """Fill `out` with the features of a flat observation that holds no NaN."""


@jit.trusted
class Guarded(NamedTuple):
    """A code that refuses observations outside a range."""

    code: Code
    allowed: Range

    def encode_one(self, observation: NDArray[Any], out: NDArray[Any]) -> bool:
        if not self.allowed.holds(observation):
            return False
        self.code.encode(observation, out)
        return True

    def encode_rows(self, observations: NDArray[Any], out: NDArray[Any]) -> int:
        """Return the number of the first row refused, or -1."""
        for row in range(len(observations)):
            if not self.encode_one(observations[row], out[row]):
                return row
        return -1


class Encoder(
    Settled, jit.Portable, gym.ObservationWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs
):
    """An observation wrapper that replaces each observation with its features.

    Args:
        env: Any environment that `input_space` accepts.
        code: A function that fills `out` with the features of a flat `observation`, or an object
            with such a method `encode`. It is compiled, with its indices checked.
        space: The space of the features.
        reader: What makes observations flat, if `input_space` does not accept them.
        settings: Constructor arguments, in JSON's types, that rebuild exactly this encoder.

    Attributes:
        step_sizes: If some features should learn more slowly, each one's share of the step size.
        least_square: What agents assume x · x can reach, until they have seen it higher.
        most_active: How many features can be nonzero at once, if its space does not show that.
        local: Whether each feature covers only part of the space. If not, learning anywhere changes
            the values everywhere, untried actions stop looking good, and agents explore more.
        afterstates: Whether the features are of what each action leads to, in a game whose own
            chance explores enough.
        parts: Any encoders whose codes this one's includes.
    """

    step_sizes: NDArray[np.float64] | None = None
    least_square: float = 1.0
    most_active: int | None = None
    local: bool = True
    afterstates: bool = False
    parts: Sequence[Encoder] = ()

    def __init__(
        self,
        env: gym.Env[Any, Any],
        code: Code | Callable[[NDArray[Any], NDArray[Any]], None],
        space: gym.Space[Any],
        reader: Observations | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(space, Box | Discrete | MultiDiscrete | MultiBinary):
            raise ValueError(
                f"space must be a Box, Discrete, MultiDiscrete or MultiBinary, not {space!r:.80}"
            )
        checks.single_env(env)
        self.inputs = reader or Observations(env.observation_space)
        self.outputs = Observations(space)
        arguments = {"code": code, "space": space} if type(self) is Encoder else deepcopy(settings)
        gym.utils.RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        gym.ObservationWrapper.__init__(self, env)
        self.observation_space, self.settings = space, settings
        checked: Any = code if jit.is_trusted(code) else own_code(code, self.inputs, space)
        self.code = checked
        if type(self) is Encoder:
            self.settings = {"code": [type(code), *code] if isinstance(code, tuple) else code}
        self._guarded = Guarded(self.code, accepted(self.inputs.space))

    def observation(self, observation: Any) -> Any:
        """The features of one observation."""
        flat, outputs = self.inputs.one(observation), self.outputs
        features = np.empty(outputs.size, outputs.dtype)
        if not self._encode_one(flat, features):
            raise self.inputs.reject(flat)
        if len(outputs.shape) == 1:
            return features
        return features.reshape(outputs.shape) if outputs.shape else features.item()

    def encode(self, observations: Any) -> NDArray[Any]:
        """The features of a batch of observations, stacked in the same way."""
        rows, batch_shape = self.inputs.batch(observations)
        features = np.empty((len(rows), self.outputs.size), self.outputs.dtype)
        refused = self._encode_rows(rows, features)
        if refused >= 0:
            raise self.inputs.reject(rows[refused])
        return features.reshape(batch_shape + self.outputs.shape)

    def greedy_rules(self, weights: NDArray[np.float64], reading: tuple[float, float]) -> Any:
        """If it has any: `Rules` that also `act` by the best of its rows, without writing them."""
        return None

    @cached_property
    def _encode_one(self) -> Callable[..., bool]:
        examples = self.inputs.blank(), self.outputs.blank()
        return jit.bind(Guarded.encode_one, self._guarded, *examples, direct=True)

    @cached_property
    def _encode_rows(self) -> Callable[..., int]:
        examples = self.inputs.blank()[None], self.outputs.blank()[None]
        return jit.bind(Guarded.encode_rows, self._guarded, *examples)


def input_space(env: gym.Env[Any, Any]) -> gym.Space[Any]:
    """The observation space of an environment as encoders read it: a `Tuple` or `Dict` is flat."""
    checks.single_env(env)
    space: gym.Space[Any] = flat_form(env.observation_space)
    return space


def outermost(env: gym.Env[Any, Any]) -> Encoder | None:
    """The encoder whose features an environment emits, if there is one."""
    layer, space = env, env.observation_space
    while isinstance(layer, gym.Wrapper) and not isinstance(layer, gym.ObservationWrapper):
        layer = layer.env
    return layer if isinstance(layer, Encoder) and layer.observation_space is space else None


def check_size(n_features: int, cure: str, limit: int = MAX_FEATURES) -> None:
    """Refuse an encoder that would be too large, before anything is allocated."""
    if n_features > limit:
        digits = int(n_features.bit_length() * np.log10(2))
        size = f"{n_features:,}" if digits < 18 else f"about 10^{digits}"
        raise ValueError(f"this would make {size} features, and the limit is {limit:,}: {cure}")
