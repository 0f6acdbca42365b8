"""Several encoders side by side."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.spaces import limits
from tdgym.settings import overrides
from tdgym.wrappers import codes
from tdgym.wrappers.encoder import ENCODERS, Code, Encoder, check_size, input_space
from tdgym.wrappers.observations import Observations

MAX_PARTS = 32


@jit.trusted
class Beside(NamedTuple):
    left: Code
    right: Code
    split: int

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        self.left.encode(observation, out[: self.split])
        self.right.encode(observation, out[self.split :])


@jit.trusted
class Copy(NamedTuple):
    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for i in range(len(out)):
            out[i] = observation[i]


class Join(Encoder):
    """Emits the features of several encoders side by side.

    The result is a `MultiDiscrete` if they all emit indices. Otherwise indices are spelled out, and
    it is a `MultiBinary` if they are all binary, or else a `Box`.

    Args:
        env: Any environment that `input_space` accepts.
        parts: Encoders around `env`, or functions that put one around it, such as their classes.
    """

    def __init__(self, env: gym.Env[Any, Any], parts: Sequence[Any]) -> None:
        input_space(env)
        if not isinstance(parts, Sequence) or not 0 < len(parts) <= MAX_PARTS:
            raise ValueError(
                f"parts must be a list of 1 to {MAX_PARTS} encoders, not {parts!r:.80}"
            )
        self.parts = [_encoder(env, part) for part in parts]
        pieces = [(part.code, part.outputs.space) for part in self.parts]
        indices = all(isinstance(space, Discrete | MultiDiscrete) for _, space in pieces)
        if not indices:
            check_size(sum(gym.spaces.flatdim(space) for _, space in pieces), "join fewer features")
            pieces = [codes.as_vector(*piece) for piece in pieces]

        low, high = map(np.concatenate, zip(*(limits(space) for _, space in pieces), strict=True))
        features: gym.Space[Any] = Box(low, high, dtype=np.float64)
        if indices:
            features = MultiDiscrete(high - low + 1, start=low.astype(np.int64))
        elif all(isinstance(space, MultiBinary) for _, space in pieces):
            features = MultiBinary(len(low))

        code = _beside(pieces, Observations(features).dtype)
        saved = [{"name": type(part).__name__, "settings": part.settings} for part in self.parts]
        super().__init__(env, code, features, parts=saved)
        self.local = any(part.local for part in self.parts)
        self.least_square = max(part.least_square for part in self.parts)
        if not indices and any(part.step_sizes is not None for part in self.parts):
            self.step_sizes = np.concatenate(
                [
                    np.ones(_size(space)) if part.step_sizes is None else part.step_sizes
                    for part, (_, space) in zip(self.parts, pieces, strict=True)
                ]
            )


def _encoder(env: gym.Env[Any, Any], part: Any) -> Encoder:
    if isinstance(part, dict):  # as `settings` has it
        part = ENCODERS[checks.one_of("an encoder", part["name"], ENCODERS)](
            env, **part["settings"]
        )
    elif callable(part):
        part = part(env)
    if not isinstance(part, Encoder) or part.env.observation_space != env.observation_space:
        raise ValueError(f"each part must be one encoder directly around env, not {part!r:.80}")
    if overrides(part, Encoder, "observation"):
        raise ValueError(
            f"Join takes only the code of {type(part).__name__}, and would skip its observation"
        )
    return part


def _beside(pieces: list[tuple[Code, gym.Space[Any]]], dtype: Any) -> Code:
    (code, space), *rest = pieces
    if (own := Observations(space).dtype) != dtype:
        code = codes.then(code, _size(space), Copy(), own)
    return Beside(code, _beside(rest, dtype), _size(space)) if rest else code


def _size(space: gym.Space[Any]) -> int:
    return math.prod(space.shape or ())
