"""Brings what an earlier release saved up to the present format. docs/saving.md has the formats."""

from typing import Any

_CAR = {"force": 0.001, "gravity": 0.0025, "goal_position": 0.5, "goal_velocity": 0.0}
_CAR |= {"min_position": -1.2, "max_position": 0.5, "max_speed": 0.07}


def from_1(about: dict[str, Any], arrays: dict[str, Any]) -> None:
    env = about["env"]
    if env["id"] == "tdgym/MountainCar-v0":
        env["settings"] = _CAR | env["settings"]
    if "scales.greatest_square" in arrays:  # an `Agent`, which took every 2-D Box as rows
        arrays["scales.usual_square"] = arrays["scales.greatest_square"]
        if env["observations"]["kind"] == "Box" and len(env["observations"]["shape"]) == 2:
            env["observations"]["kind"] = "ActionRows"
    for wrapper in env["wrappers"]:
        wrapper["foreign"] = False  # its name was all that was known


MIGRATIONS = {1: from_1}  # each to the next version
