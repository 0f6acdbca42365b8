"""A user's encoding, as kernels call it. Whatever it hands them is checked here."""

import inspect
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from tdgym import jit
from tdgym.wrappers.observations import Observations, Range, accepted


@jit.trusted
class OwnCode(NamedTuple):
    """It is `given` each observation at full width, so that it rounds alike if run in Python."""

    function: Any
    given: NDArray[Any]
    allowed: Range

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(self.given)):
            self.given[i] = observation[i]
        for i in range(len(out)):
            out[i] = 0
        self.function.encode(self.given, out)
        if not self.allowed.holds(out):
            raise ValueError("an encoder's code gave a feature that is NaN or outside its space")


@jit.trusted
class Called(NamedTuple):
    function: Any

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.function(observation, out)


def own_code(code: Any, inputs: Observations, space: Space[Any]) -> OwnCode:
    function: Any = (
        Called(jit.Plain(code)) if inspect.isroutine(code) else jit.Plain(code, "encode")
    )
    if isinstance(code, type) or not hasattr(function, "encode") or isinstance(code, str):
        raise TypeError(
            "code must be a function of (observation, out), or an object with such a method "
            f"encode, not {code!r:.80}"
        )
    given = jit.scratch((inputs.size,), np.float64 if inputs.dtype.kind == "f" else np.int64)
    return OwnCode(function, given, accepted(space))
