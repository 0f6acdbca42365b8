"""The subcommands' arguments and output."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

from tdgym import checks
from tdgym.envs import TASKS

INTERRUPTED = 130

Source = Annotated[
    str,
    Argument(
        metavar="AGENT",
        help="A saved agent, a run's folder, a pretrained agent, or a preset to train first.",
    ),
]
EnvId = Annotated[
    str | None, Option(help="The environment's id, if the agent learned on someone else's.")
]
Seed = Annotated[int, Option(min=0, help="Fixes the episodes.")]
Episodes = Annotated[int, Option(min=1, help="How many episodes to play.")]
Width = Annotated[int | None, Option(help="The width of the Tetris board.")]
Height = Annotated[int | None, Option(help="Its height.")]
Rollouts = Annotated[
    int | None, Option(min=1, help="Improve a Tetris player by so many rollouts of each move.")
]


def list_all() -> None:
    """List the presets, pretrained agents, environments, encoders and agents."""
    from tdgym.agents import AGENTS, CONTROLLERS, FittedQ, Rollout
    from tdgym.agents.pretrained import PRETRAINED
    from tdgym.experiments.presets import PRESETS
    from tdgym.wrappers import ENCODERS

    def first_line(cls: Any) -> str:
        return (cls.__doc__ or "").partition("\n")[0]

    agents = *AGENTS.values(), FittedQ, *CONTROLLERS.values(), Rollout
    sections = {
        "Presets": {name: preset.summary for name, preset in PRESETS.items()},
        "Pretrained": {name: shipped.summary for name, shipped in PRETRAINED.items()},
        "Environments": {name: task.summary for name, task in TASKS.items()},
        "Encoders": {name: first_line(cls) for name, cls in ENCODERS.items()},
        "Agents": {cls.__name__: first_line(cls) for cls in agents},
    }
    for title, entries in sections.items():
        echo(title)
        for name, summary in entries.items():
            echo(f"  {name:<24} {summary}")


def train(
    name: Annotated[str, Argument(metavar="PRESET", help="A name from `tdgym list`.")],
    steps: Annotated[int | None, Option(min=1, help="Learn for this many steps.")] = None,
    episodes: Annotated[int | None, Option(min=1, help="Or for this many episodes.")] = None,
    iterations: Annotated[int | None, Option(min=1, help="Or, in Tetris, iterations.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Fixes the run.  [default: 0]")] = None,
    agent: Annotated[str | None, Option(help="Another agent, such as QLearning.")] = None,
    alpha: Annotated[float | None, Option(help="The step size.")] = None,
    lam: Annotated[float | None, Option(help="The trace decay, lambda.")] = None,
    epsilon: Annotated[float | None, Option(help="The chance of a random action.")] = None,
    trace: Annotated[str | None, Option(help="The kind of trace.")] = None,
    width: Width = None,
    height: Height = None,
    workers: Annotated[
        int | None, Option(min=1, help="Threads, for a Tetris learner.  [default: all cores]")
    ] = None,
    resume: Annotated[Path | None, Option(help="Go on from a saved agent or run.")] = None,
    out: Annotated[Path | None, Option(help="Where to write.  [default: runs/PRESET-N]")] = None,
) -> None:
    """Train a preset, and write the results to a new folder."""
    from tdgym.agents.control import ControlAgent
    from tdgym.agents.tetris.learner import BatchLearner
    from tdgym.experiments import finding, presets, runs

    preset = presets.preset(name)
    budget = _given(steps=steps, episodes=episodes, iterations=iterations) or preset.budget
    if len(budget) > 1:
        raise ValueError("give either --{} or --{}, not both".format(*budget))
    settings = _given(agent=agent, seed=seed, alpha=alpha, lam=lam, epsilon=epsilon, trace=trace)
    board = finding.board_for(preset.env_id, _given(width=width, height=height))
    if resume is None:
        learner = preset.make(env_arguments=board, **settings)
    elif changed := settings | board:
        raise ValueError(f"--resume keeps the saved settings: leave out --{next(iter(changed))}")
    else:
        learner = finding.resumed(resume, preset)
    batches, options = isinstance(learner, BatchLearner), budget | _given(workers=workers)
    for option in options.keys() & ({"episodes"} if batches else {"iterations", "workers"}):
        raise ValueError(f"{type(learner).__name__} takes no --{option}")

    folder = runs.new_folder(out, name, runs.log_file(learner))
    echo(f"{type(learner).__name__} on {preset.env_id}" + ("" if batches else f" ({learner.loop})"))
    try:
        runs.train(learner, options, folder)
    except KeyboardInterrupt:
        if (folder / runs.AGENT_FILE).exists():
            echo(f"Stopped and saved. To go on: tdgym train {name} --resume {folder}")
        raise Exit(INTERRUPTED) from None
    spent = (
        f"{learner.iterations:,} iterations" if batches else f"{len(learner.history):,} episodes"
    )
    echo(f"Learned from {learner.steps:,} steps in {spent}.")
    for file in (runs.AGENT_FILE, runs.log_file(learner), *runs.draw(learner, preset, folder)):
        echo(f"Wrote {folder / file}")
    if batches or isinstance(learner, ControlAgent):
        limit = learner.settings.get("max_pieces")
        _judge(learner, "Greedy policy: ", max_steps=limit, workers=workers, progress=batches)


def evaluate(
    source: Source,
    episodes: Episodes = 100,
    seed: Seed = 0,
    env: EnvId = None,
    max_steps: Annotated[int | None, Option(min=1, help="Cut episodes short here.")] = None,
    workers: Annotated[int, Option(min=1, help="The number of threads.")] = 1,
    width: Width = None,
    height: Height = None,
    rollouts: Rollouts = None,
) -> None:
    """Print an agent's mean return, without learning."""
    agent = _find(source, env, None, rollouts, width=width, height=height)
    _judge(
        agent, "", episodes=episodes, seed=seed, max_steps=max_steps, workers=workers, progress=True
    )


def watch(
    source: Source,
    episodes: Episodes = 1,
    seed: Seed = 0,
    env: EnvId = None,
    max_steps: Annotated[int, Option(min=1, help="Cut episodes short here.")] = 1000,
    record: Annotated[Path | None, Option(help="Write this GIF, and open no window.")] = None,
    width: Width = None,
    height: Height = None,
    rollouts: Rollouts = None,
) -> None:
    """Show an agent at play in a window, or record it."""
    from tdgym.envs.drawing import window
    from tdgym.experiments import watching

    if record is None and not window.is_visible():
        raise ValueError("there is no display to open a window on: use --record FILE.gif")
    if record is not None and record.suffix.lower() != ".gif":
        raise ValueError(f"--record writes a GIF, so its name must end in .gif, unlike {record}")
    if record is not None and record.expanduser().exists():
        raise FileExistsError(f"{record} already exists: choose another name")

    agent = _find(source, env, "rgb_array", rollouts, width=width, height=height)
    with agent.env:
        states = watching.play(agent, episodes, checks.seed(seed), max_steps, echo)
        if record is None:
            watching.show(agent, states)
        else:
            watching.record(agent, states, record, echo)
            echo(f"Wrote {record}")


def play(
    game: Annotated[str, Argument(help="tetris")],
    seed: Annotated[int | None, Option(min=0, help="Fixes the pieces.")] = None,
    width: Width = None,
    height: Height = None,
) -> None:
    """Play a game yourself, in a window."""
    from tdgym.envs.drawing import window
    from tdgym.experiments.play import tetris

    checks.one_of("the game", game, ["tetris"])
    if not window.is_visible():
        raise ValueError("there is no display to open a window on")
    scores = tetris.play(seed, **_given(width=width, height=height))
    echo(f"Lines: {', '.join(map(str, scores))}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _judge(agent: Any, label: str, **options: Any) -> None:
    try:
        echo(f"{label}{agent.evaluate(**_given(**options))}")
    except KeyboardInterrupt as interrupt:
        echo(" ".join(["Stopped.", *getattr(interrupt, "__notes__", [])]))
        raise Exit(INTERRUPTED) from None


def _find(
    source: str, env: str | None, render_mode: str | None, rollouts: int | None, **board: int | None
) -> Any:
    from tdgym.agents import Rollout
    from tdgym.experiments import finding

    agent = finding.find(
        source, env, render_mode, _given(**board), lambda text: echo(text, err=True)
    )
    return Rollout(agent, rollouts=rollouts) if rollouts else agent
