"""The time of one call of each of the other interfaces, at its usual size and at ten times that."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain, cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import numpy as np

import tdgym
from benchmarks.learning import BOUNDS
from benchmarks.report import rounded, table
from benchmarks.speed import car, walk
from tdgym import agents, analysis, plots, wrappers
from tdgym.envs.backgammon import START, Position, legal_plays
from tdgym.wrappers import vector

type Call = Callable[[], Any]
type Cases = Iterator[tuple[str, list[Call]]]  # a call at each size, or at the usual one only
SIZES = 1, 10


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
    bounds = {} if encoder is wrappers.Clustering else BOUNDS
    return stepping(encoder(gym.make("CartPole-v1"), *sizes, **bounds))


def drawing(name: str) -> Call:
    return stepping(gym.make(name, render_mode="rgb_array"), draws=True)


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


def learning() -> Cases:
    def from_vector(n: int) -> Call:
        envs = vector.TileCoding(gym.make_vec("tdgym/MountainCar-v0", 16 * n))
        return partial(agents.Sarsa(envs, seed=0).learn, 10_000 * n)

    sarsa = agents.Sarsa(car(), seed=0)
    making = [lambda n=n: agents.Sarsa(car(tilings=8 * n)) for n in SIZES]
    yield "Make the car, 8 tilings and `Sarsa`", making
    yield "`learn(100)`", [partial(sarsa.learn, 100 * n) for n in SIZES]
    yield "`learn(10_000)` from a vector of 16 cars", [from_vector(n) for n in SIZES]


def playing() -> Cases:
    blocks, net = tdgym.pretrained("tetris-dt10", height=6), tdgym.pretrained("td-gammon-best")
    pole = wrappers.TileCoding(gym.make("CartPole-v1", 50), **BOUNDS)
    players = {
        "the car": agents.Sarsa(car(), seed=0).learn(10**6),
        "the walk": agents.TD(walk()),
        "CartPole, for up to 50 steps": agents.Sarsa(pole, seed=0).learn(20_000),
        "`tetris-dt10` on 10×6": blocks,
        "`td-gammon-best`": net,
    }
    for name, agent in players.items():
        yield f"`evaluate(100)`, {name}", [partial(agent.evaluate, 100 * n) for n in SIZES]
    for name, agent in {"Tetris": blocks, "backgammon": net}.items():
        yield f"`predict`, one {name} position", [predicting(agent)]
        yield "the same, 1,000 at once", [predicting(agent, 1000 * n) for n in SIZES]
    yield "`legal_plays`, an opening 6-5", [partial(legal_plays, START, (6, 5))]


def judging() -> Cases:
    blocks, net = tdgym.pretrained("tetris-dt10", height=10), tdgym.pretrained("td-gammon-best")
    yield (
        "`estimate(100_000)`, `tetris-dt10` on 10×10",
        [partial(blocks.estimate, 100_000 * n) for n in SIZES],
    )
    yield "`Position.from_id`", [partial(Position.from_id, f"{START.id}:cAkAAAAAAAAA")]
    for plies in (1, 3):
        yield f"`cube`, {plies}-ply", [partial(net.cube, START, plies=plies)]
        yield f"`rank`, an opening 3-1, {plies}-ply", [partial(net.rank, START, (3, 1), plies)]


def showing() -> Cases:
    def drawn(plot: Any, *arguments: Any) -> Call:
        return lambda: plot(*arguments).savefig(BytesIO())

    drivers = [agents.Sarsa(car(tilings=4 * n), seed=0).learn(n * 10**6) for n in SIZES]
    for plot in (plots.learning_curve, plots.cost_to_go, plots.policy):
        yield f"`{plot.__name__}`, saved", [drawn(plot, agent) for agent in drivers]
    fields = [drawn(plots.receptive_fields, agent.env, [-0.5, 0]) for agent in drivers]
    yield "`receptive_fields`, 4 tilings", fields
    yield "`film`, an episode of the car", [partial(tdgym.film, drivers[0], n) for n in SIZES]


def fitting() -> Cases:
    def from_samples(n: int) -> Call:
        return lambda: agents.LSPI(car(), gamma=0.99, seed=0).collect(10_000 * n).fit(5)

    yield "`LSPI`, 5 fits to 10,000 steps", [from_samples(n) for n in SIZES]


def encoding() -> Cases:
    yield "`step`, Gymnasium's CartPole", [stepping(gym.make("CartPole-v1"))]
    for name, encoder, sizes in [
        ("10,000 groups", wrappers.StateAggregation, (10, [100, 10, 10, 10])),
        ("8 tilings", wrappers.TileCoding, (8, 80)),
        ("256 coarse fields", wrappers.CoarseCoding, (256, 2560)),
        ("256 Kanerva prototypes", wrappers.Kanerva, (256, 2560)),
        ("64 clusters", wrappers.Clustering, (64, 640)),
        ("625 Gaussians", wrappers.RadialBasis, (5, [50, 5, 5, 5])),
        ("256 cosines", wrappers.Fourier, (3, 6)),
        ("256 powers", wrappers.Polynomial, (3, 6)),
    ]:
        yield f"the same, with {name}", [on_pole(encoder, size) for size in sizes]


def rendering() -> Cases:
    yield "**peer:** `step` and a picture, Gymnasium's car", [drawing("MountainCar-v0")]
    for name in ("MountainCar", "RandomWalk", "PuddleWorld", "Baird", "Tetris", "Backgammon"):
        yield f"the same, `tdgym/{name}-v0`", [drawing(f"tdgym/{name}-v0")]


def saving(folder: str) -> Cases:
    for name, make in {
        "`Sarsa` after a million steps": lambda n: agents.Sarsa(car(), seed=0).learn(n * 10**6),
        "a million hashed tiles": lambda n: agents.Sarsa(car(hash_size=n * 10**6)).learn(10**5),
        "1,000 coarse fields": lambda n: agents.Sarsa(wrappers.CoarseCoding(car().env, n * 1000)),
        "`TDGammon` with 80 units": lambda n: agents.TDGammon(hidden=80 * n),
    }.items():
        saved = {Path(folder, f"{n}.npz"): make(n) for n in SIZES}
        yield f"`save`, {name}", [partial(agent.save, path) for path, agent in saved.items()]
        yield "`load`, the same", [partial(tdgym.load, path) for path in saved]


def analysing() -> Cases:
    walks = [walk(n_states=1000 * n) for n in SIZES]
    yield "`td_fixed_point`, 1,000 states", [partial(analysis.td_fixed_point, w) for w in walks]
    yield "`value_error`, the same", [partial(analysis.value_error, agents.TD(w)) for w in walks]


def main() -> None:
    with TemporaryDirectory() as folder:
        groups = learning, fitting, playing, judging, encoding, rendering, showing, analysing
        cases = chain(*(group() for group in groups), saving(folder))
        rows = [[name, *map(shown, map(seconds, calls)), ""][:3] for name, calls in cases]
    print(table(["One call of", "Usual size", "Ten times that"], rows))
