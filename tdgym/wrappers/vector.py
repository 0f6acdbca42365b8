"""The encoders, for vector environments. Each takes the arguments of its single form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorObservationWrapper, VectorWrapper
from gymnasium.vector.utils import batch_space

from tdgym import wrappers
from tdgym.wrappers.single import single


class Encoded(VectorObservationWrapper[Any, Any, Any, Any]):
    """Encodes the observations of a vector environment in one call, in any autoreset mode.

    Args:
        encoder: An `Encoder` class, or a function that puts one around a single environment.
        env: Anyone's vector environment.
        arguments: The encoder's.

    Attributes:
        single_form: The encoder, around one environment like those of `env`.
    """

    def __init__(
        self,
        encoder: Callable[..., wrappers.Encoder],
        env: VectorEnv[Any, Any, Any],
        *arguments: Any,
        **settings: Any,
    ) -> None:
        if not isinstance(env, VectorEnv):
            raise TypeError(f"env must be a vector environment from make_vec, not {env!r:.80}")
        VectorWrapper.__init__(self, env)  # the base class would refuse the same-step mode
        inner = single(env)
        self.single_form = encoder(inner, *arguments, **settings)
        if not isinstance(self.single_form, wrappers.Encoder) or self.single_form.env is not inner:
            raise ValueError(f"this takes one encoder at a time, not {self.single_form!r:.80}")
        self.single_observation_space = self.single_form.observation_space
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)

    def observations(self, observations: Any) -> Any:
        return self.single_form.encode(observations)

    def action_masks(self) -> Any:
        """Those of the games beneath."""
        games: Any = self.unwrapped
        return games.action_masks()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        infos: Any
        observations, rewards, terminated, truncated, infos = super().step(actions)
        if isinstance(infos, list):
            for info in (info for info in infos if "final_obs" in info):
                info["final_obs"] = self.single_form.observation(info["final_obs"])
        elif "final_obs" in infos:
            final = infos["final_obs"].copy()
            for i in np.flatnonzero(infos["_final_obs"]):
                final[i] = self.single_form.observation(final[i])
            infos = infos | {"final_obs": final}
        return observations, rewards, terminated, truncated, infos


AfterstateFeatures = partial(Encoded, wrappers.AfterstateFeatures)
Clustering = partial(Encoded, wrappers.Clustering)
CoarseCoding = partial(Encoded, wrappers.CoarseCoding)
FeatureTable = partial(Encoded, wrappers.FeatureTable)
Fourier = partial(Encoded, wrappers.Fourier)
Join = partial(Encoded, wrappers.Join)
Kanerva = partial(Encoded, wrappers.Kanerva)
L1Scaling = partial(Encoded, wrappers.L1Scaling)
Polynomial = partial(Encoded, wrappers.Polynomial)
RadialBasis = partial(Encoded, wrappers.RadialBasis)
Rescale = partial(Encoded, wrappers.Rescale)
StateAggregation = partial(Encoded, wrappers.StateAggregation)
TesauroFeatures = partial(Encoded, wrappers.TesauroFeatures)
TetrisFeatures = partial(Encoded, wrappers.TetrisFeatures)
TileCoding = partial(Encoded, wrappers.TileCoding)
