"""The environments. Make them with `gymnasium.make`, which imports each when it is needed."""

import re
from typing import NamedTuple


class Task(NamedTuple):
    """How an environment is registered."""

    entry_point: str
    time_limit: int | None  # None where episodes always end by themselves
    summary: str

    @property
    def vector_entry_point(self) -> str:
        return f"tdgym.envs.vector:{re.split('[.:]', self.entry_point)[2]}"


TASKS = {
    "tdgym/MountainCar-v0": Task(
        "tdgym.envs.mountain_car:MountainCarEnv", 10_000, "rock an underpowered car out of a valley"
    ),
    "tdgym/Tetris-v0": Task(
        "tdgym.envs.tetris.environment:TetrisEnv", None, "clear lines, by the research rules"
    ),
    "tdgym/Backgammon-v0": Task(
        "tdgym.envs.backgammon.environment:BackgammonEnv", None, "beat an opponent, with no cube"
    ),
    "tdgym/RandomWalk-v0": Task(
        "tdgym.envs.random_walk:RandomWalkEnv", None, "predict which end of a row a walker reaches"
    ),
    "tdgym/PuddleWorld-v0": Task(
        "tdgym.envs.puddle_world:PuddleWorldEnv",
        2000,
        "reach a corner while keeping out of puddles",
    ),
    "tdgym/Baird-v0": Task(
        "tdgym.envs.baird:BairdEnv", 1000, "a counterexample on which off-policy TD diverges"
    ),
    "tdgym/TsitsiklisVanRoy-v0": Task(
        "tdgym.envs.tsitsiklis_van_roy:TsitsiklisVanRoyEnv",
        1000,
        "a counterexample on which least-squares backups diverge",
    ),
}
