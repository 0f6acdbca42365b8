"""A run of one of our agents, or a user's, in a comparison."""

from contextlib import suppress
from typing import Any

from tdgym import analysis
from tdgym.errors import DivergenceError
from tdgym.experiments.comparisons.terms import Contest, Entrant, Score, Scorecard


def run(contest: Contest, entrant: Entrant, seed: int) -> dict[str, Any]:
    def new_agent() -> Any:
        return entrant.cls(contest.make(entrant.features), seed=seed, **entrant.settings)

    def judge() -> Score:
        if contest.measure == "value error":
            return analysis.value_error(agent), 0
        result = agent.evaluate(contest.episodes, seed, env=arena, max_steps=contest.max_steps)
        return result.returns.mean(), result.truncated.sum()

    with suppress(DivergenceError), (rehearsal := new_agent()).env:
        rehearsal.learn(2)  # loads the compiled code, as importing loads torch's
    with contest.make(entrant.features) as arena:
        card, agent = Scorecard(judge), new_agent()
        with agent.env:
            try:
                for steps in entrant.checkpoints():
                    agent.learn(steps - agent.steps)
                    card.mark(steps)
            except DivergenceError:
                return card.result(diverged=True)
    return card.result()
