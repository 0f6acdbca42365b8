"""The approximate linear program with sampled constraints: de Farias and Van Roy (2006).

With slack it is the smoothed program of Desai, Farias and Moallemi (2012).
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit
from tdgym.agents.tetris.learner import BatchLearner, Search
from tdgym.agents.tetris.sampling import GROUPS, Count, Group, sample
from tdgym.agents.tetris.workers import Iteration
from tdgym.envs.tetris.greedy import Greedy
from tdgym.envs.tetris.pieces import N_PIECES
from tdgym.envs.tetris.rules import PIECE
from tdgym.wrappers import layers

MAX_STATES = 10**7
LARGEST = 1000.0  # bounds the weights until there are constraints enough
PATIENCE = 20  # rounds that a constraint is kept while it does not bind
MAX_ROUNDS = 500


@jit.trusted
class Cut(NamedTuple):
    """Sums the constraint that some weights break most, over each board where they break any.

    A constraint is `terms · (w, 1) ≤ 0`. The greedy moves are the ones that break it most.
    """

    player: Greedy
    w: NDArray[np.float64]
    gamma: float
    boards: Group
    x_next: NDArray[np.float64]
    terms: NDArray[np.float64]
    total: NDArray[np.float64]
    so_far: Count

    def run(self, pieces: int) -> int:
        n, first = len(self.w), self.so_far.done
        self.so_far.done = min(first + pieces // N_PIECES, len(self.boards.x))
        for row in range(first, self.so_far.done):
            if self.excess(row) > 0:
                for i in range(n + 1):
                    self.total[i] += self.terms[i]
        return (self.so_far.done - first) * N_PIECES

    def excess(self, row: int) -> float:
        """Work out a board's `terms`, and return by how much the weights break them."""
        state, terms, n = self.boards.states[row], self.terms, len(self.w)
        for i in range(n):
            terms[i] = -self.boards.x[row, i]
        terms[n] = 0.0
        for piece in range(N_PIECES):
            state[self.player.rules.width + PIECE] = piece
            terms[n] += self.player.features(state, self.player.best(state), self.x_next) / N_PIECES
            for i in range(n):
                terms[i] += self.gamma / N_PIECES * self.x_next[i]
        excess = terms[n]
        for i in range(n):
            excess += terms[i] * self.w[i]
        return float(excess)


class LinearProgram(BatchLearner):
    """Finds the lowest values that bound Bellman's equation from above, on sampled boards.

        minimise the mean of v(s)   where   v(s) + slack(s) ≥ mean over pieces of max r + γ v(s')

    Each iteration samples boards from the last one's play. The program has a constraint for each
    board and each choice of seven moves, so HiGHS is given only those that its answers break.
    The weights that it plays by are γ times those of v.

    Args:
        states: How many boards to sample.
        spacing: The pieces between one and the next.
        gamma: The program's discount.
        slack: The most that the slacks may average. 0 is the original program, where a few rare
            boards decide the answer, and which plays far worse.
        options: Those of `BatchLearner`.
    """

    _learns_values = True

    def __init__(
        self,
        env: layers.Env,
        *,
        states: int = 8000,
        spacing: int = 90,
        gamma: float = 0.9,
        slack: float = 0.03,
        **options: Any,
    ) -> None:
        self._states = checks.whole("states", states, 100, MAX_STATES)
        self._spacing = checks.whole("spacing", spacing, high=10**6)
        self._gamma = checks.fraction("gamma", gamma)
        self._slack = checks.not_negative("slack", slack)
        if self._gamma > 0.999:
            raise ValueError(f"the program needs a discount of at most 0.999, not gamma={gamma}")
        super().__init__(env, **options)
        if "constant" not in self.names:
            raise ValueError(
                "the program may have no solution without the feature 'constant': add it, as in "
                "AfterstateFeatures(env, ['dt', 'constant'])"
            )

    @property
    def settings(self) -> dict[str, Any]:
        sampling = {"states": self._states, "spacing": self._spacing}
        return {**sampling, "gamma": self._gamma, "slack": self._slack, **super().settings}

    def _improve(self, search: Search, iteration: Iteration) -> Search:
        from scipy.optimize import linprog

        groups = sample(iteration, search["weights"], self._states, self._spacing)
        x = np.concatenate([group.x for group in groups])
        n = x.shape[1]

        # The variables are w, and then each group's part of the mean slack. The last column of
        # the table is the constant term, and its first row limits the sum of those parts.
        cost = np.append(x.mean(axis=0), np.zeros(GROUPS))
        bounds = [(-LARGEST, LARGEST)] * n + [(0, None)] * GROUPS
        table = np.array([[0] * n + [1] * GROUPS + [-self._slack * GROUPS]])
        w, idle = np.where(cost[:n] > 0, -LARGEST, 0), np.zeros(1)
        for _ in range(MAX_ROUNDS):
            cuts = self._cuts(w, groups, iteration) * GROUPS / len(x)
            if (cuts @ np.append(w, 1)).mean() <= 1.01 * self._slack + 1e-6:
                break
            table = np.vstack([table, np.hstack([cuts[:, :n], -np.eye(GROUPS), cuts[:, n:]])])
            solution = linprog(cost, table[:, :-1], -table[:, -1], bounds=bounds, method="highs")
            if not solution.success:
                raise ValueError(f"HiGHS found no solution ({solution.message}): allow more slack")
            idle = np.where(solution.ineqlin.marginals, 0, np.append(idle, np.zeros(GROUPS)) + 1)
            idle[0] = 0
            w, table, idle = solution.x[:n], table[idle < PATIENCE], idle[idle < PATIENCE]
        return {"weights": self._gamma * w}

    def _cuts(
        self, w: NDArray[np.float64], groups: list[Group], iteration: Iteration
    ) -> NDArray[np.float64]:
        player, n = iteration.player(self._gamma * w), len(w)

        def cut(boards: Group) -> Cut:
            terms, total = np.zeros((2, n + 1))
            return Cut(player, w.copy(), self._gamma, boards, np.zeros(n), terms, total, Count())

        jobs = [cut(boards) for boards in groups]
        return np.array([job.total for job in iteration.run(jobs, N_PIECES * MAX_STATES)])
