"""State aggregation by k-means, which puts its groups where the states are."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.envs.copying import discard, duplicate
from tdgym.settings import Fixed
from tdgym.wrappers import fields
from tdgym.wrappers.encoder import Encoder, input_space
from tdgym.wrappers.observations import Observations

MAX_SAMPLES = 10**7


@jit.trusted
class Nearest(NamedTuple):
    """The number of the nearest centre."""

    scale: NDArray[np.float64]
    scaled: NDArray[np.float64]
    distances: fields.Distances
    squares: NDArray[np.float64]

    def encode(self, observation: NDArray[Any], out: NDArray[Any]) -> None:
        for d in range(len(self.scale)):
            self.scaled[d] = observation[d] / self.scale[d]
        self.distances.encode(self.scaled, self.squares)
        nearest, least = 0, np.inf
        for i in range(len(self.squares)):
            if self.squares[i] < least:
                nearest, least = i, self.squares[i]
        out[0] = nearest


class Clustering(Encoder):
    """Clusters sampled observations, and emits the number of the nearest cluster.

    The result is a `Discrete`. The space needs no bounds.

    Args:
        env: Any environment that `input_space` accepts.
        clusters: How many to find, or an array of observations to use as their centres.
        samples: An array of observations to cluster, or how many to gather by random play on a
            copy of the environment.
        scale: The unit of distance in each dimension. By default, the standard deviation.
        seed: Fixes the play and the clustering.

    Attributes:
        centers: The clusters' centres as rows.
    """

    centers = Fixed[NDArray[np.float64]]()

    def __init__(
        self,
        env: gym.Env[Any, Any],
        clusters: Any = 64,
        samples: Any = 10_000,
        *,
        scale: Any = None,
        seed: int | None = 0,
    ) -> None:
        input_space(env)
        inputs, seed = Observations(env.observation_space), checks.seed(seed)
        if np.ndim(clusters):
            rows = fields.points("clusters", clusters, inputs.size)
        else:
            if np.ndim(samples) == 0:
                samples = _play(env, checks.whole("samples", samples, high=MAX_SAMPLES), seed)
            rows = checks.numbers("samples", inputs.batch(samples)[0], (None, inputs.size))
        if scale is None:
            scale = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
        scale = np.array(fields.widths("scale", scale, inputs.size))
        self.centers = rows if np.ndim(clusters) else scale * _k_means(rows / scale, clusters, seed)

        distances = fields.Distances((self.centers / scale).T.copy())
        super().__init__(
            env,
            Nearest(scale, np.zeros(inputs.size), distances, np.zeros(len(self.centers))),
            gym.spaces.Discrete(len(self.centers)),
            clusters=self.centers.tolist(),
            scale=scale.tolist(),
        )


def _play(env: gym.Env[Any, Any], steps: int, seed: int) -> list[Any]:
    env, seen, ended = duplicate(env), [], False
    env.action_space.seed(seed)
    observation, _ = env.reset(seed=seed)
    for _ in range(steps):
        if ended:
            observation, _ = env.reset()
        seen.append(np.array(observation))
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        ended = terminated or truncated
    discard(env)
    return seen


def _k_means(rows: NDArray[np.float64], clusters: Any, seed: int) -> NDArray[np.float64]:
    from scipy.cluster.vq import kmeans

    distinct, rng = np.unique(rows, axis=0), np.random.default_rng(seed)
    if checks.whole("clusters", clusters) > len(distinct):
        raise ValueError(
            f"the samples hold only {len(distinct):,} distinct observations, too few for "
            f"{clusters:,} clusters: ask for fewer, or give more samples"
        )
    centres, _ = kmeans(rows, rng.choice(distinct, int(clusters), replace=False), thresh=1e-4)
    return np.asarray(centres)
