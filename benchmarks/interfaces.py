"""The time of one call of each of the other interfaces, at its usual size and at ten times that."""

import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import numpy as np

import tdgym
from benchmarks.report import rounded, table
from benchmarks.speed import car, walk
from tdgym import agents, analysis, wrappers
from tdgym.envs.backgammon import START, legal_plays

Call = Callable[[], Any]
POLE = {"low": [-2.4, -3, -0.21, -3.5], "high": [2.4, 3, 0.21, 3.5]}


def seconds(call: Call) -> float:
    """The median CPU time of a call over five rounds, after one call that compiles."""
    call()

    def one_round() -> float:
        started, calls = time.process_time(), 0
        while (spent := time.process_time() - started) < 0.1:
            call()
            calls += 1
        return spent / calls

    return median(one_round() for _ in range(5))


def shown(duration: float) -> str:
    scale, unit = (1e6, "µs") if duration < 1e-3 else (1e3, "ms") if duration < 1 else (1, "s")
    return f"{rounded(duration * scale, 2)} {unit}"


def stepping(env: Any, draws: bool = False) -> Call:
    actions = cycle(np.random.default_rng(0).integers(env.action_space.n, size=1000).tolist())
    env.reset(seed=0)

    def call() -> None:
        if any(env.step(next(actions))[2:4]):
            env.reset()
        if draws:
            env.render()

    return call


def on_pole(encoder: Any, *sizes: Any) -> Call:
    bounds = {} if encoder is wrappers.Clustering else POLE
    return stepping(encoder(gym.make("CartPole-v1"), *sizes, **bounds))


def drawing(name: str, mode: str = "rgb_array", **arguments: Any) -> Call:
    return stepping(gym.make(f"tdgym/{name}-v0", render_mode=mode, **arguments), draws=True)


def predicting(agent: Any, n: int | None = None) -> Call:
    """For n positions of the agent's own play, or for one alone."""
    env, seen, ended = agent.env, [], True
    for _ in range(n or 20):
        if ended:
            observation, info = env.reset(seed=len(seen))
        seen.append(observation)
        observation, _, ended, _, info = env.step(agent.act(observation, info))
    batches = cycle([np.array(seen)] if n else seen)
    return lambda: agent.predict(next(batches), deterministic=True)


def saving(agent: Any, folder: str) -> Call:
    return partial(agent.save, Path(folder, "agent.npz"))


def loading(agent: Any, folder: str) -> Call:
    saving(agent, folder)()
    return partial(tdgym.load, Path(folder, "agent.npz"))


def learning_from(envs: Any) -> Call:
    return partial(agents.Sarsa(wrappers.vector.TileCoding(envs), seed=0).learn, 10_000)


def cases(folder: str) -> dict[str, Callable[[int], Call]]:
    """What makes each call, at some multiple of the usual size."""
    import tdgym.wrappers.vector

    sarsa, pole = agents.Sarsa(car(), seed=0).learn(10**6), gym.make("CartPole-v1")
    balancer = agents.Sarsa(wrappers.TileCoding(pole, **POLE), seed=0).learn(20_000)
    blocks, net = tdgym.pretrained("tetris-dt10", height=6), tdgym.pretrained("td-gammon-best")

    def trained(n: int) -> Any:
        return agents.Sarsa(car(), seed=0).learn(n * 10**6)

    def hashed(n: int) -> Any:
        return agents.Sarsa(car(hash_size=n * 10**6), seed=0).learn(10**5)

    def scattered(n: int) -> Any:
        return agents.Sarsa(wrappers.RadialBasis(car().env, np.zeros((n * 1000, 2))), seed=0)

    def network(n: int) -> Any:
        return agents.TDGammon(hidden=80 * n, seed=0)

    return {
        "make an environment, 8 tilings and `Sarsa`": lambda n: (
            lambda: agents.Sarsa(car(tilings=8 * n))
        ),
        "`learn(100)`": lambda n: partial(sarsa.learn, 100 * n),
        "`learn(10_000)`, a vector of 16 cars": lambda n: learning_from(
            gym.make_vec("tdgym/MountainCar-v0", 16 * n)
        ),
        "`evaluate(100)`, the car": lambda n: partial(sarsa.evaluate, 100 * n),
        "the same, the walk": lambda n: partial(agents.TD(walk()).evaluate, 100 * n),
        "the same, CartPole": lambda n: partial(balancer.evaluate, 100 * n, max_steps=50),
        "the same, Tetris on 10×6": lambda n: partial(blocks.evaluate, 100 * n),
        "the same, `td-gammon-best`": lambda n: partial(net.evaluate, 100 * n),
        "`predict`, one Tetris position": lambda n: predicting(blocks),
        "the same, 1,000": lambda n: predicting(blocks, 1000 * n),
        "`predict`, one backgammon position": lambda n: predicting(net),
        "the same, 1,000 ": lambda n: predicting(net, 1000 * n),
        "`legal_plays`, 6-5, then 1-1": lambda n: partial(
            legal_plays, START, (6, 5) if n == 1 else (1, 1)
        ),
        "`step`, CartPole alone": lambda n: stepping(pole),
        "with 10,000 groups": lambda n: on_pole(wrappers.StateAggregation, [10 * n, 10, 10, 10]),
        "with 8 tilings": lambda n: on_pole(wrappers.TileCoding, 8 * n),
        "with 256 coarse fields": lambda n: on_pole(wrappers.CoarseCoding, 256 * n),
        "with 256 Kanerva prototypes": lambda n: on_pole(wrappers.Kanerva, 256 * n),
        "with 64 clusters": lambda n: on_pole(wrappers.Clustering, 64 * n),
        "with 625 Gaussians": lambda n: on_pole(wrappers.RadialBasis, [5 * n, 5, 5, 5]),
        "with 256 cosines": lambda n: on_pole(wrappers.Fourier, 3 if n == 1 else 6),
        "with 256 powers": lambda n: on_pole(wrappers.Polynomial, 3 if n == 1 else 6),
        "`step`, `render`, Gymnasium's car": lambda n: stepping(
            gym.make("MountainCar-v0", render_mode="rgb_array"), True
        ),
        "car": lambda n: drawing("MountainCar"),
        "walk": lambda n: drawing("RandomWalk", n_states=1000 * n, max_jump=100 * n),
        "puddle": lambda n: drawing("PuddleWorld"),
        "Baird": lambda n: drawing("Baird"),
        "Tetris": lambda n: drawing("Tetris", **({} if n == 1 else {"width": 16, "height": 28})),
        "backgammon": lambda n: drawing("Backgammon"),
        "car ansi": lambda n: drawing("MountainCar", "ansi"),
        "puddle ansi": lambda n: drawing("PuddleWorld", "ansi"),
        "Tetris ansi": lambda n: drawing("Tetris", "ansi"),
        "backgammon ansi": lambda n: drawing("Backgammon", "ansi"),
        "`save`, `Sarsa` after a million steps": lambda n: saving(trained(n), folder),
        "`load`, the same": lambda n: loading(trained(n), folder),
        "`history.to_csv`, the same": lambda n: partial(
            trained(n).history.to_csv, Path(folder, "monitor.csv")
        ),
        "`save`, a million hashed tiles": lambda n: saving(hashed(n), folder),
        "`load`, the same ": lambda n: loading(hashed(n), folder),
        "`save`, 1000 centres": lambda n: saving(scattered(n), folder),
        "`load`, the same   ": lambda n: loading(scattered(n), folder),
        "`save`, `TDGammon` with 80 units": lambda n: saving(network(n), folder),
        "`load`, the same  ": lambda n: loading(network(n), folder),
        "`td_fixed_point`, 1,000 states": lambda n: partial(
            analysis.td_fixed_point, walk(n_states=1000 * n), 0.9
        ),
        "`value_error`, the same": lambda n: partial(
            analysis.value_error, agents.TD(walk(n_states=1000 * n))
        ),
    }


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder:
        for name, make in cases(folder).items():
            rows.append([name.strip(), *(shown(seconds(make(n))) for n in (1, 10))])
            print(rows[-1], flush=True)
    print(table(["Call", "Usual", "Ten times"], rows))
