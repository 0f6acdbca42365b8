"""Rollout: one step of policy improvement, by simulation (Tesauro and Galperin, 1996)."""

import threading
from inspect import signature
from typing import Any, NamedTuple, Protocol

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from tdgym import checks, jit, splitmix
from tdgym.agents.player import Player
from tdgym.agents.tetris.game import Game, copy_state, new_game
from tdgym.agents.values.masks import checked_mask
from tdgym.envs.copying import duplicate
from tdgym.envs.tetris.environment import TetrisEnv
from tdgym.envs.tetris.greedy import Greedy
from tdgym.settings import overrides
from tdgym.wrappers import layers
from tdgym.wrappers.tetris_boards import Boards

MAX_ROLLOUTS, MAX_HORIZON = 10_000, 10_000
RETEST = 4  # times as many rollouts, before the base's move is given up


class Simulator(Protocol):
    def choice(self, position: NDArray[np.int64]) -> int:
        """The base's action, for the columns and piece that `Boards` gives."""

    def survival(self, position: NDArray[np.int64], action: int, seed: int, rollouts: int) -> int:
        """The sum of `credit` over rollouts that start with an action, on a seed's pieces."""


@jit.inline
def credit(placed: int, horizon: int) -> int:
    """What a rollout is worth. Lines follow pieces, and a game that is alive has many to come."""
    return placed if placed < horizon else 4 * horizon


@jit.trusted
class Simulation(NamedTuple):
    game: Game
    horizon: int

    def survival(self, position: NDArray[np.int64], action: int, seed: int, rollouts: int) -> int:
        game, total = self.game, 0
        for rollout in range(rollouts):
            copy_state(position, game.state)
            game.random.state[0] = splitmix.scramble(np.uint64(seed + rollout))
            if not game.place(action)[1]:
                total += credit(1 + game.run(self.horizon - 1), self.horizon)
        return total


class Compiled:
    """Simulates one of our linear controllers."""

    def __init__(self, player: Greedy, horizon: int) -> None:
        position = np.zeros(player.rules.width + 1, np.int64)
        simulation = Simulation(new_game(player, np.uint64(0)), horizon)
        self.choice = jit.bind(Greedy.best, player, position)
        self.survival = jit.bind(
            Simulation.survival, simulation, position, 0, 0, 0, nogil=True, exclusive=True
        )


class Stepped:
    """Simulates anything, on a copy of its environment."""

    def __init__(self, base: Any, env: layers.Env, horizon: int) -> None:
        self.base, self.env, self.horizon = base, duplicate(env), horizon
        self.env.unwrapped.render_mode = None
        self._takes_masks = "action_masks" in signature(getattr(base, "predict", base)).parameters

    def choice(self, position: NDArray[np.int64]) -> int:
        return self._ask(*self.env.reset(options={"state": [*position, 0, 0]}))

    def survival(self, position: NDArray[np.int64], action: int, seed: int, rollouts: int) -> int:
        total = 0
        for rollout in range(rollouts):
            self.env.reset(seed=seed + rollout, options={"state": [*position, 0, 0]})
            placed, move = 0, action
            while placed < self.horizon:
                observation, _, lost, _, info = self.env.step(move)
                if lost:
                    break
                placed, move = placed + 1, self._ask(observation, info)
            total += credit(placed, self.horizon)
        return total

    def _ask(self, observation: Any, info: dict[str, Any]) -> int:
        if not hasattr(self.base, "predict"):
            return int(self.base(observation, info))
        masks = {"action_masks": info["action_mask"]} if self._takes_masks else {}
        return int(self.base.predict(observation, deterministic=True, **masks)[0])


class Rollout(Player):
    """Tries each placement, lets a base controller play on, and takes the one that lasts longest.

    All placements meet the same pieces, which are not the game's own. The base's move stands if it
    survives every rollout, or if the best other fails to beat it again in fresh ones. Its own
    environment is the base's, less the encoders.

    Args:
        base: A tdgym agent, anything with SB3's `predict`, or a function of observation and info.
            A linear agent on `AfterstateFeatures` is simulated compiled, with its present weights.
        env: The environment whose observations the base takes. By default `base.env`.
        rollouts: How many for each placement.
        horizon: The pieces in each, the first included. With fewer than about 20, it puts off
            losing by moves that are worse in the end.
        seed: With the position, fixes the simulated pieces.
    """

    def __init__(
        self,
        base: Any,
        env: layers.Env | None = None,
        *,
        rollouts: int = 64,
        horizon: int = 30,
        seed: int = 0,
    ) -> None:
        if not (hasattr(base, "predict") or callable(base)):
            raise TypeError(f"base must have predict, or be a function, not {base!r:.80}")
        env = getattr(base, "env", None) if env is None else env
        if not (isinstance(env, gym.Env) and isinstance(env.unwrapped, TetrisEnv)):
            raise ValueError(
                f"Rollout needs the base's Tetris environment as env=, not {env!r:.80}"
            )
        self.base, self._base_env = base, env
        self.rollouts = checks.whole("rollouts", rollouts, high=MAX_ROLLOUTS)
        self._horizon = checks.whole("horizon", horizon, 2, MAX_HORIZON)
        self.seed = checks.whole("seed", seed, low=0)

        stack = [env.unwrapped, *layers.wrappers(env)]
        self._env = [e for e in stack if e.observation_space == stack[0].observation_space][-1]
        self._boards, self._overflow = Boards(self._env), env.unwrapped.overflow
        ours = isinstance(base, Player) and base._chooser and not overrides(base, Player, "predict")
        same = ours and env.observation_space == base.env.observation_space
        self._greedy = base._chooser.greedy_rules(env) if same else None
        self._threads = threading.local()

    def _actions(self, observations: Any, masks: Any, explore: bool) -> NDArray[np.int64]:
        positions, batch_shape = self._boards.batch(observations)
        rules = self._boards.rules
        legal = rules.placements.legal[positions[:, -1], : 4 * rules.width] > 0
        if masks is not None:
            given = np.reshape(masks, (-1, np.shape(masks)[-1]))
            legal = checked_mask(legal & checked_mask(given, legal.shape), legal.shape)
        actions = [self._choose(*each) for each in zip(positions, legal, strict=True)]
        return np.array(actions, np.int64).reshape(batch_shape)

    def _arena(self, env: layers.Env | None) -> layers.Env | None:
        if getattr(env and env.unwrapped, "overflow", self._overflow) != self._overflow:
            raise ValueError(
                f"it simulates overflow={self._overflow!r}, and env= has the other rule"
            )
        return env

    def __repr__(self) -> str:
        return f"Rollout({self.base!r}, rollouts={self.rollouts}, horizon={self._horizon})"

    def _choose(self, position: NDArray[np.int64], legal: NDArray[np.bool_]) -> int:
        simulator, n = self._simulator(), self.rollouts
        seed = hash((self.seed, *position.tolist())) % 2**62
        actions = np.flatnonzero(legal).tolist()

        def first_test(action: int) -> int:
            return simulator.survival(position, action, seed, n)

        def second_test(action: int) -> int:
            return simulator.survival(position, action, seed + n, RETEST * n)

        usual = simulator.choice(position)
        if usual not in actions:
            return int(max(actions, key=first_test))
        if first_test(usual) == n * credit(self._horizon, self._horizon):
            return usual
        best: int = max([usual, *actions], key=first_test)
        return best if best != usual and second_test(best) > second_test(usual) else usual

    def _simulator(self) -> Simulator:
        if not hasattr(self._threads, "simulator"):
            self._threads.simulator = (
                Compiled(self._greedy, self._horizon)
                if self._greedy
                else Stepped(self.base, self._base_env, self._horizon)
            )
        simulator: Simulator = self._threads.simulator
        return simulator

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_threads": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _threads=threading.local())
