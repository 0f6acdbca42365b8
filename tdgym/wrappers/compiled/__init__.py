"""An environment with all its wrappers, in the form that compiled loops step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import wrappers as gym_wrappers
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.copying import layers_of, loaded
from tdgym.envs.twins import Unlike
from tdgym.wrappers import ActionTable, Encoder, layers
from tdgym.wrappers.compiled import everyday, records
from tdgym.wrappers.compiled.core import CoreLink, EncoderLink, LimitLink
from tdgym.wrappers.compiled.link import Link, Outcome, Rng
from tdgym.wrappers.observations import Observations

_LINKS: dict[type, type[Link]] = dict.fromkeys(layers.CHECKERS, Link) | {
    Encoder: EncoderLink,
    ActionTable: everyday.TableLink,
    gym_wrappers.TimeLimit: LimitLink,
    gym_wrappers.DiscretizeAction: everyday.TableLink,
    gym_wrappers.FlattenObservation: everyday.FlattenLink,
    gym_wrappers.RescaleObservation: everyday.RescaleLink,
    gym_wrappers.NormalizeObservation: everyday.NormalizeObservationLink,
    gym_wrappers.NormalizeReward: everyday.NormalizeRewardLink,
    gym_wrappers.ClipReward: everyday.ClipLink,
    gym_wrappers.RecordEpisodeStatistics: records.StatisticsLink,
}


@jit.trusted
class WithChoices(NamedTuple):
    """Sees to it that a mask leaves some action, as an agent does in Python."""

    out: NDArray[Any]
    inner: Any
    legal: NDArray[np.bool_]

    def reset(self, rng: Rng) -> None:
        self.inner.reset(rng)
        self.check(False)

    def step(self, action: Any, rng: Rng) -> Outcome:
        reward, terminated, truncated = self.inner.step(action, rng)
        self.check(truncated)
        return reward, terminated, truncated

    def check(self, truncated: bool) -> None:
        choices = 0
        for action in range(len(self.legal)):
            choices += self.legal[action]
        if not choices:
            if not truncated:
                raise ValueError(
                    "the action mask allows no action: an episode in that state must end"
                )
            for action in range(len(self.legal)):
                self.legal[action] = True


class Bridge:
    """Keeps the compiled form of an environment in step with it.

    Attributes:
        task: The innermost layer, or its twin.
        records: Whether any layer keeps a record of episodes.

    Raises:
        Unlike: It has no compiled form.
    """

    def __init__(self, env: layers.Env) -> None:
        core, *wrappers = layers_of(env)
        self.core = CoreLink(core)
        self.links: Sequence[Link] = [self.core, *map(_link, wrappers)]
        self.task, self._terms = self.core.task, [(link.layer, link.terms()) for link in self.links]
        self.records = any(isinstance(link, records.Recording) for link in self.links)
        readers = (
            link.layer for link in self.links if isinstance(link, EncoderLink | everyday.Observing)
        )
        first = next(readers, None)
        self.reader = (
            first.inputs if isinstance(first, Encoder) else Observations(core.observation_space)
        )
        if self.task.packs_observations and type(self.reader) is Observations:
            raise Unlike("Tetris is compiled only under TetrisFeatures or AfterstateFeatures")

    def compiled(self, legal: NDArray[np.bool_], recording: bool = True) -> Any:
        """A form to step, which writes any masks into `legal`. `pull` and `push` are for it."""
        self._kept = [
            link for link in self.links if recording or not isinstance(link, records.Recording)
        ]
        self.most_steps = min(link.most_steps for link in self._kept)
        return self.around(self.core.core(self.reader, legal), self._kept[1:], legal)

    def around(self, inner: Any, links: Sequence[Link], legal: NDArray[np.bool_]) -> Any:
        for link in links:
            inner = link.around(inner)
        return WithChoices(inner.out, inner, legal) if self.task.masks else inner

    def is_like(self, other: Bridge) -> bool:
        """Whether the one's compiled form would do for the other."""
        return self._terms == other._terms

    def pull(self, started: bool = True) -> None:
        """Copy where the environment stands into its compiled form, or only its wrappers."""
        for link in self._kept if started else self._kept[1:]:
            link.pull()

    def push(self, seconds: float) -> None:
        for link in self._kept:
            link.push(seconds)


def _link(layer: Any) -> Link:
    monitors = dict.fromkeys(
        loaded("stable_baselines3.common.monitor", "Monitor"), records.MonitorLink
    )
    for base, link in (_LINKS | monitors).items():
        if isinstance(layer, base):
            return link(layer, base)
    raise Unlike(f"the wrapper {type(layer).__name__} is not one that tdgym knows")
