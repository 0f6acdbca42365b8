"""The compiled forms of the wrappers that keep a record of episodes."""

import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.twins import Unlike
from tdgym.wrappers.compiled.link import Link, Outcome, Rng

ROOM = 2**17  # steps


class Tally(jit.Variables):
    total: float
    lost: float  # to rounding
    length: int
    over: bool
    steps: int  # these two are since the last pull
    episodes: int


@jit.trusted
class Recorded(NamedTuple):
    """Notes each reward, and the return, the length and the last step of each episode."""

    out: NDArray[Any]
    inner: Any
    tally: Tally
    rewards: NDArray[np.float64]
    episodes: NDArray[np.float64]
    compensated: int  # whether it adds up as Python's `sum` does

    def reset(self, rng: Rng) -> None:
        self.inner.reset(rng)
        self.tally.total, self.tally.lost, self.tally.length, self.tally.over = 0.0, 0.0, 0, False

    def step(self, action: Any, rng: Rng) -> Outcome:
        reward, terminated, truncated = self.inner.step(action, rng)
        tally = self.tally
        self.rewards[tally.steps] = reward
        self.add(reward)
        tally.steps += 1
        if terminated or truncated:
            row = self.episodes[tally.episodes]
            row[0], row[1], row[2] = tally.total + tally.lost, tally.length, tally.steps
            tally.episodes, tally.over = tally.episodes + 1, True
        return reward, terminated, truncated

    def add(self, reward: float) -> None:
        tally, before = self.tally, self.tally.total
        tally.total, tally.length = before + reward, tally.length + 1
        if self.compensated:
            larger, smaller = (before, reward) if abs(before) >= abs(reward) else (reward, before)
            tally.lost += (larger - tally.total) + smaller


class Recording(Link):
    most_steps = ROOM
    compensated = False

    def around(self, inner: Any) -> Any:
        logs = np.zeros(ROOM), np.zeros((ROOM, 3))
        self.compiled = Recorded(inner.out, inner, Tally(), *logs, jit.Static(self.compensated))
        return self.compiled

    def pull(self) -> None:
        self.compiled.tally.steps = self.compiled.tally.episodes = 0

    def ended(self, seconds: float) -> tuple[list[float], list[int], NDArray[np.float64]]:
        """The episodes' returns and lengths, and how long ago each ended, going by the steps."""
        tally = self.compiled.tally
        returns, lengths, last_steps = self.compiled.episodes[: tally.episodes].T
        ago = seconds * (1 - last_steps / max(tally.steps, 1))
        return returns.tolist(), lengths.astype(int).tolist(), ago


class StatisticsLink(Recording):
    """For Gymnasium's `RecordEpisodeStatistics`."""

    def pull(self) -> None:
        super().pull()
        tally = self.compiled.tally
        tally.total, tally.length = self.layer.episode_returns, self.layer.episode_lengths

    def push(self, seconds: float) -> None:
        layer, tally, (returns, lengths, ago) = self.layer, self.compiled.tally, self.ended(seconds)
        ends = np.concatenate([[layer.episode_start_time], time.perf_counter() - ago])
        layer.return_queue.extend(returns)
        layer.length_queue.extend(lengths)
        layer.time_queue.extend(np.diff(ends).round(6).tolist())
        layer.episode_count += len(ago)
        layer.episode_start_time = float(ends[-1])
        layer.episode_returns, layer.episode_lengths = tally.total, tally.length


class MonitorLink(Recording):
    """For Stable-Baselines3's `Monitor`."""

    compensated = True
    _pushed: Any = None  # the layer's list of rewards, as this last left it

    def __init__(self, layer: Any, base: type) -> None:
        super().__init__(layer, base)
        if layer.reset_keywords or layer.info_keywords:
            raise Unlike("Monitor logs keywords")

    def pull(self) -> None:
        super().pull()
        tally, rewards = self.compiled.tally, self.layer.rewards
        if rewards is not self._pushed or len(rewards) != tally.length:
            tally.total, tally.lost, tally.length = 0.0, 0.0, 0
            for reward in rewards:
                self.compiled.add(reward)
        tally.over = self.layer.needs_reset

    def push(self, seconds: float) -> None:
        layer, tally, (returns, lengths, ago) = self.layer, self.compiled.tally, self.ended(seconds)
        times = (time.time() - layer.t_start - ago).tolist()
        layer.episode_returns += returns
        layer.episode_lengths += lengths
        layer.episode_times += times
        if layer.results_writer:
            rows = zip(returns, lengths, times, strict=True)
            layer.results_writer.logger.writerows(
                {"r": round(r, 6), "l": n, "t": round(t, 6)} for r, n, t in rows
            )
            layer.results_writer.file_handler.flush()
        if tally.length <= tally.steps:
            layer.rewards = []
        first = max(tally.steps - tally.length, 0)
        layer.rewards += self.compiled.rewards[first : tally.steps].tolist()
        layer.total_steps += tally.steps
        layer.needs_reset, self._pushed = tally.over, layer.rewards
