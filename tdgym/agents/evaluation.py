"""`evaluate`: episodes without learning, each from a seed of its own."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents import description, layers, pacing, world
from tdgym.agents.player import Actor, Player
from tdgym.agents.tetris.greedy import Greedy, shortcut
from tdgym.envs import TASKS
from tdgym.envs.base import NEVER
from tdgym.envs.copying import discard, duplicate

# A greedy policy can go round in circles for ever where nothing limits an episode.
DEFAULT_MAX_STEPS = 100_000
MAX_WORKERS, MAX_EPISODES = 1024, 10**8

NewPlayer = Callable[[], Player]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The outcome of `Agent.evaluate`, with one entry for each episode.

    Attributes:
        returns: The undiscounted sum of the rewards.
        lengths: The number of steps.
        truncated: Whether the episode was cut short rather than finished.
    """

    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]
    truncated: NDArray[np.bool_]

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the mean return."""
        return interval(self.returns)

    def __str__(self) -> str:
        n, cut = len(self.returns), int(self.truncated.sum())
        text = f"mean return {_rounded(self.returns.mean())} over {n:,} episode{'s' * (n > 1)}"
        if n > 1:
            text += " (95% interval {} to {})".format(*map(_rounded, self.interval))
        if cut:
            text += f"; {cut:,} cut short, counting only the return up to the cut"
        return text


def interval(samples: NDArray[Any]) -> tuple[float, float]:
    """A 95% confidence interval for the mean, by Student's t with Hall's correction for skew.

    Tetris scores are exponential. With few games, a symmetric interval would lie too low. Where
    no sample is negative, neither is the interval.
    """
    from scipy.special import stdtrit

    n, mean = len(samples), float(np.mean(samples))
    if n < 2:
        return -np.inf, np.inf
    spread = np.std(samples, ddof=1)
    a = np.mean(((samples - mean) / (spread or 1)) ** 3) / (3 * np.sqrt(n))
    a *= n >= 10  # fewer tell nothing about skew
    y = stdtrit(n - 1, [0.975, 0.025]) - a / 2
    root = np.cbrt(1 + 3 * a * y)
    low, high = mean - spread / np.sqrt(n) * 3 * y / (root**2 + root + 1)
    return float(max(low, 0) if samples.min() >= 0 else low), float(high)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


class Score(jit.Variables):
    total: float
    terminated: bool


@jit.struct
class Trial(NamedTuple):
    """The compiled loop, for playing."""

    world: world.World
    actor: Actor | Greedy
    explore: int
    score: Score

    def run(self, steps: int, rng: np.random.Generator) -> bool:
        """Go on for at most so many steps, and say whether the episode is over."""
        self.world.look()
        for _ in range(steps):
            action = self.actor.act(self.world.sensor.out, self.explore != 0)
            reward, terminated, truncated = self.world.step(action, rng)
            self.score.total += reward
            if terminated or truncated:
                self.score.terminated = terminated
                return True
        return False


@dataclass
class Worker:
    """Plays episodes on an environment of its own.

    Attributes:
        chooser: A player, or else a `predict` method.
        explore: Whether the policy to be judged is a random one.
        on_progress: Told now and then how far a long episode has come.
    """

    env: layers.Env
    chooser: Player | Callable[..., Any]
    explore: bool
    max_steps: int
    on_progress: Callable[[int], None] = lambda steps: None

    def __post_init__(self) -> None:
        player, self._pace, self._compiled = self.chooser, pacing.Pace(), False
        # Python functions set only the exploration and the fixed policies, which greedy play skips.
        if isinstance(player, Player) and not (self.explore and player.consult):
            self._compiled = world.obstacle(self.env) is None
            if self._compiled:
                self._compile(player.actor)

    def _compile(self, actor: Actor) -> None:
        self.env.reset(seed=0)
        self._mirror, self._score = world.Mirror(self.env), Score()
        game = self._mirror.masking(actor.policy.legal)
        greedy: Any = None if self.explore else shortcut(self.env, actor)
        if greedy:  # writing out the rows would take several times as long as choosing among them
            game = self._mirror.world._replace(rules=greedy, sensor=world.Raw(game.state))
        trial, rng = Trial(game, greedy or actor, self.explore, self._score), self.env.np_random
        self._run = jit.bind(Trial.run, trial, 0, rng, nogil=True, exclusive=greedy is not None)

    def play(self, seeds: NDArray[np.uint64], stop: list[Any]) -> tuple[float, int, bool]:
        """One episode's return and length, and whether it was cut short."""
        observation, info = self.env.reset(seed=int(seeds[0]))
        if isinstance(self.chooser, Player):
            self.chooser.actor.policy.random.state[0] = seeds[1]
        return self._play_compiled(stop) if self._compiled else self._play(observation, info, stop)

    def _play(self, observation: Any, info: Any, stop: list[Any]) -> tuple[float, int, bool]:
        total, length, terminated, truncated = 0.0, 0, False, False
        while not (terminated or truncated or length == self.max_steps or stop):
            mask = info.get("action_mask")
            if isinstance(self.chooser, Player):
                action = self.chooser.act(observation, mask, self.explore)
            else:
                masks = {} if mask is None else {"action_masks": mask}
                action = int(self.chooser(observation, deterministic=not self.explore, **masks)[0])
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += checks.finite("the reward", reward)
            length += 1
            if length % 1024 == 0:
                self.on_progress(length)
        return total, length, not terminated

    def _play_compiled(self, stop: list[Any]) -> tuple[float, int, bool]:
        mirror, timer, over = self._mirror, self._mirror.world.timer, False
        mirror.pull()
        timer.limit, self._score.total = min(timer.limit, self.max_steps), 0.0
        while not (over or stop):
            steps, started = self._pace.steps, time.monotonic()
            over = self._run(steps, mirror.task.np_random)
            if not over:
                self._pace.adjust(steps, time.monotonic() - started)
                self.on_progress(timer.elapsed)
        mirror.push()
        return self._score.total, timer.elapsed, not self._score.terminated


def evaluate(
    home: layers.Env,
    new_player: NewPlayer | None,
    predict: Callable[..., Any],
    explore: bool,
    episodes: int,
    seed: int | None,
    *,
    env: layers.Env | None = None,
    max_steps: int | None = None,
    workers: int = 1,
    progress: bool = False,
) -> Evaluation:
    """Judge an agent of the environment `home`, by its players or else by its `predict`."""
    episodes = checks.whole("episodes", episodes, high=MAX_EPISODES)
    threads = min(checks.whole("workers", workers, high=MAX_WORKERS), episodes)
    seeds, env = episode_seeds(checks.seed(seed), episodes), home if env is None else env
    checks.single_env(env)
    max_steps = checks.whole("max_steps", _step_limit(env) if max_steps is None else max_steps)

    lent = [] if env.unwrapped is home.unwrapped or layers.normalizers(env) else [env]
    copies = [duplicate(env) for _ in range(threads - len(lent))]
    try:
        wanted = None if env is home else description.describe(home)
        for one in lent + copies:
            if wanted:
                description.adopt_statistics(one, wanted)
                if mismatch := description.difference(one, wanted):
                    raise ValueError(f"env= does not give the agent's features: {mismatch}")
            for normalizer in layers.normalizers(one):
                normalizer.update_running_mean = False
        team = [
            Worker(one, new_player() if new_player else predict, explore, max_steps)
            for one in lent + copies
        ]
        return _share(team, seeds, progress)
    finally:
        for one in copies:
            discard(one)


def episode_seeds(seed: int, episodes: int) -> NDArray[Any]:
    """For each episode, a seed for the environment and one for the policy."""
    return np.random.SeedSequence(seed).generate_state(2 * episodes, np.uint64).reshape(-1, 2)


def _share(workers: list[Worker], seeds: NDArray[np.uint64], progress: bool) -> Evaluation:
    """Share episodes among workers. Which of them plays an episode makes no difference to it."""
    episodes = len(seeds)
    result = Evaluation(np.zeros(episodes), np.zeros(episodes, np.int64), np.zeros(episodes, bool))
    try:
        with (
            pacing.progress_bar(progress, "evaluating", episodes, "episodes") as report,
            pacing.interrupt_held() as stop,
        ):
            _work(workers, seeds, result, report, stop)
    except KeyboardInterrupt as interrupt:
        if (begun := result.lengths > 0).any():
            so_far = Evaluation(*(column[begun] for column in vars(result).values()))
            interrupt.add_note(f"So far: {so_far}")
        raise
    return result


def _work(
    workers: list[Worker],
    seeds: NDArray[np.uint64],
    result: Evaluation,
    report: Callable[..., None],
    stop: list[Any],
) -> None:
    tickets, finished = count(), count(1)

    def work(worker: Worker) -> None:
        worker.on_progress = lambda steps: report(None, f"step {steps:,} of an episode")
        try:
            while not stop and (i := next(tickets)) < len(seeds):
                outcome = worker.play(seeds[i], stop)
                result.returns[i], result.lengths[i], result.truncated[i] = outcome
                report(next(finished))
        except BaseException:
            stop.append(None)
            raise

    with ThreadPoolExecutor(len(workers)) as pool:
        others = [pool.submit(work, worker) for worker in workers[1:]]
        work(workers[0])  # in this thread, since windows must be drawn from the main one
        for other in others:
            other.result()


def _step_limit(env: layers.Env) -> int:
    """The longest episode to allow when the user has set no limit of their own."""
    name = layers.task_id(env)
    ends_by_itself = name is not None and TASKS[name].time_limit is None
    return NEVER if ends_by_itself or layers.time_limits(env) else DEFAULT_MAX_STEPS
