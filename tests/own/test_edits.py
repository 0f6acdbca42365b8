"""An edit always takes effect, and unchanged code is not compiled twice."""

import types

import gymnasium as gym
import numpy as np
import pytest

from tdgym.agents import Learned, Prediction
from tests.helpers import in_python, python
from tests.own.mine import Corridor

BONUS, TABLE, ARRAY, CONFIG = 1.0, [0, 10.0], np.zeros(2), types.SimpleNamespace(extra=0.0)


def paid():
    return BONUS + TABLE[0] + ARRAY[1] + CONFIG.extra


def test_in_the_middle_of_an_episode(monkeypatch):
    class Paying(Corridor):
        FEE = 0.0

        def move(self, state, action, rng):
            return paid() - self.FEE, False

    (env := Paying()).reset()
    edits = [
        (lambda: None, 1),
        (lambda: monkeypatch.setitem(globals(), "BONUS", 2.0), 2),
        (lambda: TABLE.__setitem__(0, 10), 12),
        (lambda: ARRAY.fill(100), 112),
        (lambda: monkeypatch.setattr(CONFIG, "extra", 0.5), 112.5),
        (lambda: setattr(Paying, "FEE", 12.0), 100.5),
        (lambda: monkeypatch.setitem(globals(), "paid", lambda: 20.0), 8),
        (lambda: setattr(Paying, "move", lambda self, state, action, rng: (3.0, False)), 3),
    ]
    for edit, reward in edits:
        edit()
        assert env.step(0)[1] == reward


@pytest.mark.parametrize("wrap", [lambda env: env, in_python])
def test_between_two_calls_of_learn_even_if_it_can_no_longer_be_compiled(wrap):
    amount = 1.0

    class Adding(Prediction):
        total: Learned = 0.0

        def update(self, step):
            self.total += amount
            return 0.0

    agent = Adding(wrap(gym.make("me/Corridor-v0", length=5))).learn(10)
    amount = 100.0
    assert agent.learn(10).total == 1010
    amount = np.ones(1).sum  # of no use to Numba
    Adding.update = lambda self, step: setattr(self, "total", amount()) or 0.0
    with pytest.warns(UserWarning, match="cannot be compiled"):
        assert agent.learn(10).total == 1


SCRIPT = """
import gymnasium as gym, helper
from tdgym.envs import Task
class Mine(Task):
    def spaces(self): return gym.spaces.Discrete(1), gym.spaces.Discrete(1)
    def start(self, state, rng): pass
    def move(self, state, action, rng): return helper.pay(), False
env = Mine(); env.reset()
print(env.step(0)[1], len(env._play.owner.kernel.stats.cache_hits))
"""


def test_in_files_between_processes(tmp_path):
    def run(helper):
        (tmp_path / "helper.py").write_text(helper)
        return python(SCRIPT, tmp_path, NUMBA_CACHE_DIR=str(tmp_path), PYTHONDONTWRITEBYTECODE="1")

    assert run("PAY = 1\ndef pay(): return PAY") == ["1.0", "0"]
    assert run("# A remark.\nPAY, OTHER = 1, 2\ndef pay(): return PAY") == ["1.0", "1"]
    assert run("PAY = 2\ndef pay(): return PAY") == ["2.0", "0"]
