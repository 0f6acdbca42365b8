"""Sweeps and comparisons take a user's classes, or their names."""

import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from distributed import LocalCluster

import tdgym
from tdgym.experiments.sweeps import Sweep
from tests.own import mine
from tests.own.mine import QRC, Corridor

TOML = """
env = "me/Corridor-v0"
agent = "QRC"
episodes = 5
seeds = 2
[settings]
alpha = 0.1
env.length = 5
[grid]
beta = [0.5, 1]
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expected(cls):
    runs = (
        cls(gym.make("me/Corridor-v0", length=5), 0.1, beta=b, seed=s)
        for b in (0.5, 1)
        for s in (0, 1)
    )
    return [agent.learn(episodes=5).history.returns.mean() for agent in runs]


def plan(cls):
    settings = {"alpha": 0.1, "env.length": 5}
    return {
        "env": Corridor,
        "agent": cls,
        "episodes": 5,
        "seeds": 2,
        "settings": settings,
        "grid": {"beta": [0.5, 1]},
    }


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
@pytest.mark.slow
def test_a_class_from_a_notebook_on_local_workers_and_on_dask():
    class Unimportable(QRC):
        gamma: float = 0.9

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster:
        far = tdgym.sweep(plan(Unimportable), "far", scheduler=cluster.scheduler_address)
    near = tdgym.sweep(plan(Unimportable), "near", workers=2)
    assert [row["score"] for row in near.rows] == expected(Unimportable)
    assert far.rows == near.rows


def test_another_default_is_other_code():
    def with_default(gamma):
        return type("Mine", (QRC,), {"gamma": gamma})

    tdgym.sweep(plan(with_default(0.9)), "out", workers=1)
    assert tdgym.sweep(plan(with_default(0.9)), "out", workers=1).reused == 4
    with pytest.raises(FileExistsError, match=r"Mine.* has changed"):
        tdgym.sweep(plan(with_default(0.5)), "out", workers=1)


def test_by_name_after_an_import():
    shutil.copy(mine.__file__, ".")
    Path("study.toml").write_text(TOML)
    command = "sweep study.toml --import mine --workers 2 --out out"
    subprocess.run(
        [sys.executable, "-m", "tdgym", *command.split()], check=True, capture_output=True
    )
    rows = Sweep("out").rows
    assert [row["score"] for row in rows] == expected(QRC)


def test_a_comparison_enters_it_beside_ours():
    result = tdgym.compare(
        Corridor, agents=[QRC, "Sarsa"], steps=200, seeds=1, episodes=2, workers=1
    )
    assert "| QRC " in (result.folder / "report.md").read_text()
    with pytest.raises(ValueError, match="needs a Prediction agent"):
        tdgym.compare("random-walk", agents=[QRC])
