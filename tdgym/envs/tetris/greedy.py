"""Greedy Tetris that never leaves the lanes, for `evaluate` and for the learners' own games."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import jit
from tdgym.envs.base import State
from tdgym.envs.tetris.feature_sets import Afterstates
from tdgym.envs.tetris.rules import Tetris
from tdgym.jit import Lanes


@jit.trusted
class Scoring(NamedTuple):
    """Adds up each score, in some parts, which the CPU works on at once.

    With one part the order is that of `Weights.value` for `Rows`, so the two round alike.
    """

    afterstates: Afterstates
    terms: NDArray[Any]  # the weights, what a line and a loss add, and -inf, in one precision
    sums: NDArray[Any]
    parts: int
    weighed: int

    def scores(self, state: State, first: int) -> Lanes:
        """The score of each action from `first` on, or -inf where it is not legal."""
        afterstates, outcome, n = self.afterstates, self.afterstates.rules.outcome, self.weighed
        afterstates.fill(state, first)
        known = self.terms[n] * outcome.lines() + self.terms[n + 1] * outcome.loses()
        jit.store(
            self.sums,
            0,
            0,
            jit.where(afterstates.rules.legal(state, first), known, self.terms[n + 2]),
        )
        for part in range(1, self.parts):
            jit.store(self.sums, part, 0, 0)
        for turn in range(-(-n // self.parts)):
            for part in range(self.parts):  # a loop of its own, which keeps the sums in registers
                k = turn * self.parts + part
                if k < n:
                    term = self.terms[k] * jit.load(afterstates.table, k, 0)
                    jit.store(self.sums, part, 0, jit.load(self.sums, part, 0) + term)
        scores = jit.load(self.sums, 0, 0)
        for part in range(1, self.parts):
            scores += jit.load(self.sums, part, 0)
        return scores


@jit.trusted
class Greedy(NamedTuple):
    """Takes the first of the best placements.

    Scores in float32 take half the time. They decide, unless another is within their `error`.
    """

    rules: Tetris
    exact: Scoring
    rough: Scoring
    error: float
    scores: NDArray[np.float32]
    batches: int  # of lanes, to hold all the actions
    bounded: int  # whether the features have limits, without which the error is not known

    def best(self, state: State) -> int:
        if not self.bounded:
            return self.best_exactly(state)[0]
        for batch in range(self.batches):
            jit.store(self.scores, batch, 0, -np.inf)
        for first in range(0, self.rules.reach(state), jit.LANES):
            jit.store(self.scores, first // jit.LANES, 0, self.rough.scores(state, first))
        top = jit.load(self.scores, 0, 0)
        for batch in range(1, self.batches):
            top = jit.maximum(top, jit.load(self.scores, batch, 0))

        bar, close = jit.greatest(top) - np.float32(self.error), 0
        for batch in range(self.batches):
            close |= jit.which(jit.load(self.scores, batch, 0) >= bar) << (batch * jit.LANES)
        return self.best_exactly(state)[0] if close & (close - 1) else jit.lowest_one(close)

    def best_exactly(self, state: State) -> tuple[int, float]:
        """The action and its score."""
        best, highest = 0, -np.inf
        for first in range(0, self.rules.reach(state), jit.LANES):
            scores = self.exact.scores(state, first)
            top = jit.greatest(scores)
            if top > highest:
                best, highest = first + jit.lowest_one(jit.which(scores == top)), top
        return best, highest

    def score_all(self, state: State, out: NDArray[np.float64]) -> float:
        """Write every action's score, and return the highest."""
        highest = -np.inf
        for action in range(len(out)):
            out[action] = -np.inf
        for first in range(0, self.rules.reach(state), jit.LANES):
            jit.store(self.exact.sums, 0, 0, self.exact.scores(state, first))
            for action in range(first, min(first + jit.LANES, len(out))):
                out[action] = self.exact.sums[0, action - first]
                highest = max(highest, out[action])
        return highest

    def features(self, state: State, action: int, out: NDArray[np.float64]) -> float:
        """Write the features of an action's afterstate, and return the lines that it clears."""
        afterstates, lane = self.exact.afterstates, action % jit.LANES
        afterstates.fill(state, action - lane)
        for k in range(afterstates.n):
            out[k] = afterstates.table[k, lane]
        return float(afterstates.table[afterstates.n, lane])

    def act(self, observation: NDArray[Any], explore: bool) -> tuple[bool, int]:
        return True, self.best(observation)

    def start(self, state: State, rng: np.random.Generator) -> None:
        self.rules.start(state, rng)

    def move(self, state: State, action: int, rng: np.random.Generator) -> tuple[float, bool]:
        """The rules' own `move`, for the action just chosen, which need not be dropped again."""
        return self.rules.settle(state, action, rng.random())

    def observe(self, state: State, out: Any) -> None:
        """Nothing: the state itself serves as the observation."""


def greedy(
    afterstates: Afterstates, weights: NDArray[np.float64], reading: tuple[float, float]
) -> Greedy:
    """The player of some weights. `reading` is what a line and a loss add to a score."""
    if not can_score(weights):
        raise ValueError("the weights have grown too large to play by")
    n, batches = len(weights), -(-4 * afterstates.rules.width // jit.LANES)

    def scoring(terms: list[Any], dtype: Any, parts: int) -> Scoring:
        sums, ending = jit.scratch((parts, jit.LANES), dtype), np.array([*terms, -np.inf], dtype)
        return Scoring(afterstates, jit.small(ending), sums, jit.Static(parts), jit.Static(n))

    # Rough scores are scaled to lie within 1, so that their error is known and a loss can be -4.
    (per_line, per_loss), bounded = reading, np.isfinite(afterstates.limits).all()
    scale = (np.abs(weights) @ afterstates.limits[:n] + 4 * per_line if bounded else np.inf) or 1.0
    scaled = [*weights / scale, per_line / scale, 4 * np.sign(per_loss)]
    exact, rough = scoring([*weights, *reading], np.float64, 1), scoring(scaled, np.float32, 3)
    scores, error = jit.scratch((batches, jit.LANES), np.float32), 2 * (n + 4) * 2.0**-24
    return Greedy(
        afterstates.rules, exact, rough, error, scores, jit.Static(batches), jit.Static(bounded)
    )


def can_score(weights: NDArray[np.float64]) -> bool:
    """Whether every score is sure to be finite, without which no placement would be best."""
    return bool(np.abs(weights).max() < 1e200)
