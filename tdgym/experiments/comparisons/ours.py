"""A run of one of our agents, or a user's, in a comparison."""

from contextlib import suppress
from typing import Any

import gymnasium as gym

from tdgym import analysis
from tdgym.errors import DivergenceError
from tdgym.experiments.comparisons.terms import Contest, Entrant, Score, Scorecard, score_of


def run(contest: Contest, entrant: Entrant, seed: int) -> dict[str, Any]:
    def new_env() -> Any:
        env = contest.make(entrant.features)
        return gym.Wrapper(env) if entrant.real else env  # which no compiled loop sees through

    def new_agent() -> Any:
        return entrant.cls(new_env(), seed=seed, **entrant.settings)

    def judge() -> Score:
        if contest.measure == "value error":
            return {"score": float(analysis.value_error(agent)), "cut_short": 0}
        return score_of(
            agent.evaluate(contest.episodes, seed, env=arena, max_steps=contest.max_steps)
        )

    with suppress(DivergenceError), (rehearsal := new_agent()).env:
        rehearsal.learn(2)  # loads the compiled code, as importing loads torch's
    with new_env() as arena:
        card, agent = Scorecard(judge), new_agent()
        with agent.env:
            try:
                for steps in entrant.checkpoints():
                    agent.learn(steps - agent.steps)
                    card.mark(steps)
            except DivergenceError:
                return card.result(diverged=True)
    return card.result()
