"""A user's update rule gets all that ours get."""

import copy
import inspect
import pickle
from typing import Literal

import gymnasium as gym
import numpy as np
import pytest

import tdgym
from tdgym import analysis
from tdgym.agents import (
    TD,
    Control,
    Learned,
    LinearDecay,
    PlainAgent,
    Prediction,
    Rate,
    Sarsa,
    Weights,
)
from tests.helpers import assert_same, by_hand, car, in_python, walk
from tests.own.mine import QRC, TD0


def corridor(**settings):
    return gym.make("me/Corridor-v0", **settings)


class MySarsa(Control):
    lam: float = 0.9

    def update(self, step):
        w = self.w
        q_next = w.value(step.x_next, step.action_next)
        delta = step.reward + step.discount * q_next - w.value(step.x, step.action)
        w.replace(1.0, step.x, step.action)
        w.add_traces(step.alpha * delta)
        w.decay(step.discount * self.lam)
        return delta


class LoggedQRC(QRC):
    def update(self, step):
        self.log = np.zeros(3)
        return super().update(step)


def test_a_users_sarsa_is_ours():
    mine = MySarsa(car(), seed=0)
    assert mine.loop.compiled
    assert_same(mine.learn(20_000), ours := Sarsa(car(), lam=0.9, seed=0).learn(20_000))
    assert mine.last_error == ours.last_error != 0
    np.testing.assert_array_equal(mine.traces, ours.traces)
    assert mine.traces.max() == pytest.approx(0.9)


@pytest.mark.parametrize("beta", [1.0, 9.999, 10.0])  # so that h is rescaled, and wiped
def test_qrc_follows_its_dense_equations(beta):
    agent = QRC(env := corridor(length=5), 0.1, beta=beta, gamma=0.9, seed=0)
    w, h, total = np.zeros((2, 5)), np.zeros((2, 5)), 0
    s, _ = env.reset(seed=0)
    for _ in range(1000):
        s_next, reward, terminated, truncated, _ = env.step(a := agent.act(s))
        agent.observe(s_next, reward, terminated, truncated)
        best, discount, guess = w[:, s_next].argmax(), 0.9 * (not terminated), h[a, s]
        delta = reward + discount * w[best, s_next] - w[a, s]
        w[a, s] += 0.1 * delta
        w[best, s_next] -= 0.1 * discount * guess
        h *= 1 - 0.1 * beta
        h[a, s] += 0.1 * (delta - guess)
        s, total = env.reset()[0] if terminated else s_next, total + abs(delta)
    np.testing.assert_allclose([agent.weights, agent.h], [w, h], atol=1e-10)
    assert agent.total == pytest.approx(total)


def test_both_loops_copies_and_files_agree(tmp_path):
    def make(wrap=lambda env: env):
        return QRC(wrap(corridor(length=5)), 0.1, beta=0.5, seed=1)

    whole, part = make().learn(900), make().learn(401)
    part.save(tmp_path / "qrc.npz")
    by_hand(hand := make(), 900, seed=1)
    copies = copy.deepcopy(part), pickle.loads(pickle.dumps(part)), tdgym.load(tmp_path / "qrc.npz")
    for other in (hand, make(in_python).learn(900), *(one.learn(499) for one in copies)):
        assert_same(other, whole)
        assert (other.total, other.beta, other.h.tolist()) == (whole.total, 0.5, whole.h.tolist())


def test_what_cannot_be_compiled_gives_the_same_in_python():
    agent = LoggedQRC(corridor(length=5), 0.1, seed=1)
    with pytest.warns(UserWarning, match=r"test_rules.py, line \d+ \(`self.log = np") as warned:
        agent.learn(300).learn(300)
    assert len(warned) == 1
    assert len(str(warned[0].message)) < 250
    assert not agent.loop.compiled
    assert "self.log = np.zeros(3)" in agent.loop.reason
    assert_same(agent, compiled := QRC(corridor(length=5), 0.1, seed=1).learn(600))
    assert (agent.total, agent.h.tolist()) == (compiled.total, compiled.h.tolist())


def test_a_subclass_of_ours_can_call_super():
    class Counting(Sarsa):
        total: Learned = 0.0

        def update(self, step):
            self.total += step.reward
            return super().update(step)

    agent = Counting(corridor(length=5), seed=0)
    assert agent.loop.compiled
    assert agent.learn(100).total == -100
    assert_same(agent, Sarsa(corridor(length=5), seed=0).learn(100))


def test_a_rule_can_print(capfd):
    class Talking(Prediction):
        def update(self, step):
            print("paid", step.reward)
            return 0.0

    assert Talking(corridor(length=5)).learn(2).loop.compiled
    assert capfd.readouterr().out == "paid -1.0\n" * 2


def test_repeat_vectors_and_evaluate():
    runs = QRC(corridor(length=5), 0.1, seed=3).repeat(3, 10, weights_after=[10])
    third = QRC(corridor(length=5), 0.1, seed=5).learn(episodes=10)
    np.testing.assert_array_equal(runs.weights[2, 0], third.weights)
    agent = QRC(gym.make_vec("me/Corridor-v0", 3, length=5), 0.1, seed=0).learn(3000)
    assert agent.total > 0
    assert agent.evaluate(200).returns.mean() > -5.5


def test_a_prediction_rule_is_analysed():
    agent = TD0(walk(), 2e-4, seed=0).learn(episodes=50_000)
    assert_same(agent, TD(walk(), 2e-4, lam=0, seed=0).learn(episodes=50_000))
    assert analysis.value_error(agent) == pytest.approx(0.117, abs=0.02)


def test_settings_are_shown_checked_and_take_effect():
    assert inspect.signature(QRC).parameters["beta"].default == 1.0
    with pytest.raises(TypeError, match="no setting 'bta'; did you mean 'beta'"):
        QRC(corridor(), bta=1)
    with pytest.raises(ValueError, match="beta must be a number"):
        QRC(corridor(), beta="1")
    agent = QRC(corridor(length=5), 0.1, seed=0).learn(100)
    agent.beta = 10
    assert np.count_nonzero(agent.learn(10).h) <= 1
    with pytest.raises(TypeError, match="cannot declare steps"):
        type("Clash", (Control,), {"__annotations__": {"steps": int}, "steps": 3})


class Single(Control):
    """Counts visits in weights of its own, feature by feature."""

    beta: Rate = LinearDecay(1, 0, steps=10)
    way: Literal["count", "skip"] = "count"
    visits: Weights

    def update(self, step):
        for k in range(step.x.entries()):
            i, value = step.x.entry(k)
            if self.way == "count":
                seen = self.visits.weight(i, step.action) + self.beta * value
                self.visits.set_weight(seen, i, step.action)
        return 0.0


def test_single_weights_rates_and_text():
    assert Single(corridor(length=5), seed=0).learn(20).visits.sum() == pytest.approx(5.5)
    assert Single(corridor(length=5), way="skip").learn(20).visits.sum() == 0


class Overrun(MySarsa):
    after: int = 150

    def update(self, step):
        w = self.w
        w.accumulate(1.0, step.x, step.action)
        w.add_traces(0.01)
        w.decay(0.5)
        return w.value(step.x, 2 if self.steps == self.after else 1) * 0


def test_an_index_out_of_bounds_names_its_line_and_loses_nothing():
    agents = [Overrun(wrap(corridor(length=5)), seed=0) for wrap in (lambda env: env, in_python)]
    for agent in agents:
        with pytest.raises(IndexError, match=r"line \d+ \(`return w.value\(step.x, 2"):
            agent.learn(200)
        assert agent.learn(10).steps == 160
    assert_same(*agents)


@pytest.mark.filterwarnings("ignore:.*cannot be compiled")
@pytest.mark.parametrize(
    ("update", "error", "cause"),
    [
        (lambda self, step: None, TypeError, "must return the step's error"),
        (lambda self, step: self.w.value(0, step.x), TypeError, r"takes \(x, action\)"),
        (lambda self, step: step.rewrd, AttributeError, "rewrd"),
    ],
)
def test_a_mistake_gets_a_short_error(update, error, cause):
    with pytest.raises(error, match=cause) as raised:
        type("Mistaken", (Prediction,), {"update": update})(corridor(length=5)).learn(5)
    assert len(str(raised.value)) < 150


def test_a_bonus_is_not_divergence_but_runaway_weights_are():
    class Curious(TD0):
        bonus: float = 50.0

        def update(self, step):
            delta = self.bonus - self.w.value(step.x)
            self.w.add(step.alpha * delta, step.x)
            return delta

    assert Curious(corridor(length=5), 0.5).learn(500).value(0) == pytest.approx(50)
    with pytest.raises(tdgym.DivergenceError):
        Curious(corridor(length=5), 2.5).learn(500)


def test_a_file_names_a_class_that_is_missing_or_changed(tmp_path):
    cls = type("Passing", (QRC,), {"__annotations__": {"g": Weights}})
    cls(corridor()).save(path := tmp_path / "agent.npz")
    cls.__name__ = "Renamed"
    with pytest.raises(tdgym.LoadError, match="it holds a Passing"):
        tdgym.load(path)
    with pytest.raises(tdgym.LoadError, match="a field g, which its class no longer declares"):
        type("Passing", (QRC,), {}).load(path)


def test_a_plain_agent_learns_in_pieces_and_keeps_a_history():
    class Right(PlainAgent):
        def act(self, observation, info=None):
            return 1

    whole, pieces = Right(corridor()).learn(500, seed=0), Right(corridor()).learn(7, seed=0)
    assert pieces.learn(493).history.lengths.tolist() == whole.history.lengths.tolist()
    assert (len(whole.learn(episodes=3).history), pieces.steps) == (len(pieces.history) + 3, 500)
    whole.history = whole.steps = "its own"
    assert whole.learn(1).history == "its own"
