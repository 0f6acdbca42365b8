"""Our agents beside Stable-Baselines3's, on the same environment, budget, seeds and episodes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from tdgym import checks
from tdgym.experiments import dispatch, ledger
from tdgym.experiments.comparisons import contests, ours
from tdgym.experiments.comparisons.report import Comparison
from tdgym.experiments.comparisons.terms import Entrant
from tdgym.experiments.registered import code_of

__all__ = ["Comparison", "compare"]

MAX_SEEDS, MAX_EPISODES = 1000, 10_000


def compare(
    task: str,
    out: ledger.Where | None = None,
    *,
    steps: int | None = None,
    seeds: int | Sequence[int] = 5,
    episodes: int = 100,
    agents: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = False,
    remark: Callable[[str], None] = lambda text: None,
) -> Comparison:
    """Train and judge each agent, or those runs that are left, and write the report.

    Args:
        task: "mountain-car", "random-walk", "tetris", "backgammon", or any registered id.
        out: The folder. By default `runs/compare-TASK-N`, the first that is free or holds this.
        steps: Everyone's budget. Below the task's usual one, the longer runs at the budgets that
            agents were tuned for are left out.
        seeds: How many, or a list.
        episodes: How many each evaluation plays.
        agents: Only those of these names, such as ["Sarsa", "DQN"].
        workers: The number of processes, by default one for each core.
        progress: Show a progress bar.
        remark: Told why an earlier folder was passed over, and how many runs were reused.
    """
    dispatch.checked_workers(workers)
    steps = None if steps is None else checks.whole("steps", steps)
    episodes = checks.whole("episodes", episodes, high=MAX_EPISODES)
    if not isinstance(seeds, Sequence):
        seeds = range(checks.whole("seeds", seeds, high=MAX_SEEDS))
    checks.whole("the number of seeds", len(seeds), high=MAX_SEEDS)
    seeds = sorted({checks.whole("a seed", seed, 0, 2**32 - 1) for seed in seeds})

    with code_of([spec := contests.named(task)]) as code:
        contest = contests.contest(spec, steps)
        entrants = contest.entrants if agents is None else _named(contest.entrants, agents)
        contest = replace(contest, entrants=entrants, episodes=episodes)
        jobs = [partial(_runner(one), contest, one, seed) for seed in seeds for one in entrants]
        name = "compare-" + re.sub(r"\W+", "-", task)
        book = ledger.claim(
            "comparison", contest.plan() | {"seeds": seeds}, code, out, name, remark
        )
        reused = dispatch.complete(book, jobs, code, workers, None, progress)
    remark(f"Of {len(jobs):,} runs, {reused:,} were reused from the folder.")
    result = Comparison(book.folder)
    result.write()
    return result


def _named(entrants: list[Entrant], agents: Sequence[str]) -> list[Entrant]:
    known = dict.fromkeys(one.agent for one in entrants)
    names = [agents] if isinstance(agents, str) else list(agents) or [""]
    names = [checks.one_of("an agent", name, known) for name in names]
    return [one for one in entrants if one.agent in names]


def _runner(entrant: Entrant) -> Callable[..., dict[str, object]]:
    if entrant.is_ours:
        return ours.run
    from tdgym.experiments.comparisons import baselines

    return baselines.run
