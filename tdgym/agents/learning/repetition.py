"""`repeat`: many independent runs of one agent, without the cost of building one for each."""

import copy
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit, splitmix
from tdgym.agents.learning import pacing
from tdgym.agents.learning.learner import DIVERGED, FULL, NO_ACTION
from tdgym.agents.learning.loops import LOG_SIZE, CompiledLoop
from tdgym.agents.policies.choices import LEARNING
from tdgym.envs.copying import discard, duplicate
from tdgym.errors import DivergenceError

if TYPE_CHECKING:
    from tdgym.agents.agent import Agent

MAX_NUMBERS = 2**27
BURST = 2**18  # steps, between looks at Ctrl-C


@dataclass(frozen=True, eq=False)
class Runs:
    """The outcome of `Agent.repeat`, with a row for each run. What follows divergence is NaN.

    Attributes:
        returns: Each episode's undiscounted sum of rewards.
        lengths: Its steps.
        weights: The agent's, after each of the episodes that were asked for.
        diverged: Whether the run raised `DivergenceError`.
    """

    returns: NDArray[np.float64]
    lengths: NDArray[np.float64]
    weights: NDArray[np.float64]
    diverged: NDArray[np.bool_]


def repeat(agent: Agent, runs: int, episodes: int, weights_after: Iterable[int]) -> Runs:
    runs, episodes = checks.whole("runs", runs), checks.whole("episodes", episodes)
    stops = [checks.whole("an episode in weights_after", n, 0, episodes) for n in weights_after]
    if stops != sorted(stops):
        raise ValueError("weights_after must be in rising order")
    if agent.steps or agent._envs:
        raise ValueError("repeat needs an agent that has not learned yet, on a single environment")
    shape = agent._weights_shape()
    size = runs * (2 * episodes + len(stops) * int(np.prod(shape)))
    checks.whole("the numbers that these runs would record", size, high=MAX_NUMBERS)

    returns, lengths = np.full((2, runs, episodes), np.nan)
    weights = np.full((runs, len(stops), *shape), np.nan)
    result = Runs(returns, lengths, weights, np.zeros(runs, bool))
    if agent.loop.compiled and agent._settles_itself:
        _in_place(agent, stops, result)
    else:
        _on_copies(agent, stops, result)
    return result


def _on_copies(agent: Agent, stops: list[int], result: Runs) -> None:
    for run, (returns, lengths) in enumerate(zip(result.returns, result.lengths, strict=True)):
        memo: dict[int, Any] = {}
        env = duplicate(agent.env, memo=memo)
        twin = copy.deepcopy(agent, memo)
        twin._seed += run
        twin._random.state[:] = _streams(twin.seed)[0]
        try:
            for k, stop in enumerate(stops):
                result.weights[run, k] = twin.learn(episodes=stop - len(twin.history)).weights
            twin.learn(episodes=len(returns) - len(twin.history))
        except DivergenceError:
            result.diverged[run] = True
        finally:
            discard(env)
        ended = len(twin.history)
        returns[:ended], lengths[:ended] = twin.history.returns, twin.history.lengths


def _in_place(agent: Agent, stops: list[int], result: Runs) -> None:
    """Run the agent's own compiled loop, and put all that it changes back after each run."""
    stepper, rng, run = agent._stepper, np.random.default_rng(0), 0
    stepper.env.reset(seed=agent.seed)
    stepper.abandon()
    stepper.allow(None)
    while run < len(result.returns):
        with pacing.interrupt_held() as interrupted, np.errstate(over="ignore", invalid="ignore"):
            loop = CompiledLoop(stepper)
            loop.mirror.pull()
            loop.generators.seed(0, rng)
            start = [(array, array.copy()) for array in jit.arrays_in(stepper.learner)]
            while run < len(result.returns):
                agent._random.state[:], rng.bit_generator.state = _streams(agent.seed + run)
                status = _run(agent, loop, stops, result, run, interrupted)
                if status == FULL:
                    stepper.grow()
                for array, first in start:
                    array[...] = first
                if status == FULL or interrupted:  # this run starts again
                    stepper.abandon()
                    break
                if status < NO_ACTION and status != DIVERGED:
                    raise stepper.inputs.reject(loop.mirror.world.sensor.out)
                result.diverged[run], run = status == DIVERGED, run + 1


def _run(
    agent: Agent,
    loop: CompiledLoop,
    stops: list[int],
    result: Runs,
    run: int,
    interrupted: list[Any],
) -> int:
    """One run. Returns the learner's last status."""
    clock, done, status = agent._clock, 0, NO_ACTION
    returns, lengths = result.returns[run], result.lengths[run]
    for k, stop in enumerate([*stops, len(returns)]):
        while done < stop:
            status = loop.kernel(BURST, min(stop - done, LOG_SIZE))
            before, done = done, clock.episodes
            returns[before:done] = loop.returns[: done - before]
            lengths[before:done] = loop.lengths[: done - before]
            if status < NO_ACTION or interrupted:
                return status
        if k < len(stops):
            result.weights[run, k] = agent._linear.weights().reshape(result.weights.shape[:1:-1]).T
    return status


@functools.lru_cache(maxsize=4096)
def _streams(seed: int) -> tuple[NDArray[np.uint64], Any]:
    """The agent's and the environment's random states, which take longer than a short run."""
    return splitmix.stream(seed, LEARNING).state, np.random.default_rng(seed).bit_generator.state
