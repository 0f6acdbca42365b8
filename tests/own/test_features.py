"""A user's encoder, or Tetris feature, joins the compiled loop."""

from types import SimpleNamespace
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import tdgym
from tdgym import jit
from tdgym.agents import AfterstateTD, Controller, CrossEntropy, Sarsa
from tdgym.wrappers import AfterstateFeatures, Encoder, Join, TetrisFeatures, TileCoding
from tests.helpers import assert_same, car, in_python, slow
from tests.own.mine import direction, my_holes


@jit.struct
class Scaled(NamedTuple):
    factor: float
    place: int = 0

    def encode(self, observation, out):
        out[self.place] = self.factor * observation[0]


def test_both_loops_agree_and_a_file_resumes_on_the_same_code(tmp_path):
    def joined():
        return Join(car().env, [TileCoding, direction])

    agent = Sarsa(joined(), seed=0)
    assert agent.loop.compiled
    agent.learn(500).save(path := tmp_path / "agent.npz")
    assert_same(agent.learn(500), Sarsa(in_python(joined()), seed=0).learn(1000))
    assert_same(tdgym.load(path, joined()).learn(500), agent)
    with pytest.raises(tdgym.LoadError, match="need your own sign"):
        tdgym.load(path)


def test_a_file_refuses_a_code_with_other_numbers(tmp_path):
    Sarsa(Encoder(car().env, Scaled(1.0), Box(-9, 9))).save(path := tmp_path / "agent.npz")
    with pytest.raises(tdgym.LoadError, match="does not give the features"):
        tdgym.load(path, Encoder(car().env, Scaled(2.0), Box(-9, 9)))


@pytest.mark.parametrize(
    ("code", "error", "cause"),
    [
        (Scaled(1.0, 1), IndexError, r"`out\[self.place\]"),
        (Scaled(99.0), ValueError, "outside its space"),
    ],
)
def test_a_fault_is_an_error(code, error, cause):
    with pytest.raises(error, match=cause):
        Sarsa(Encoder(car().env, code, Discrete(3))).learn(5)


def test_an_encoder_that_cannot_be_compiled_gives_the_same():
    def listed(observation, out):
        out[0] = np.array([observation[0]])[0] * 0.3

    points = np.random.default_rng(0).random((20, 2), np.float32)
    with pytest.warns(UserWarning, match="np.array"):
        features = Encoder(car().env, listed, Box(-1, 1, dtype=np.float64)).encode(points)
    expected = Encoder(car().env, Scaled(0.3), Box(-1, 1, dtype=np.float64)).encode(points)
    np.testing.assert_array_equal(features, expected)


def tetris(*features, **options):
    return AfterstateFeatures(
        gym.make("tdgym/Tetris-v0", height=6), ["greatest_height", *features], **options
    )


def summed_holes(board):
    return len(
        {
            (row, x)
            for x in range(board.width)
            for row in range(board.heights[x])
            if not board.filled(row, x)
        }
    )


def holes_in_a_line(board):
    return sum(not board.filled(y, x) for x in range(board.width) for y in range(board.heights[x]))


def test_generators_are_compiled_with_pythons_meaning():
    limit = 2

    def mixed(board):
        rows = range(board.height)
        full = sum([any(board.filled(y, x) for x in range(board.width) if x > limit) for y in rows])
        low = min(h - 0.5 for h in board.heights) + all(h < 4 for h in board.heights)
        return holes_in_a_line(board) + 10 * full + 100 * low + max(h * h for h in board.heights)

    env = gym.make("tdgym/Tetris-v0", height=6)
    features = TetrisFeatures(env, [mixed, lambda b: sum(h for h in b.heights)], piece=False)
    for cells in (
        np.random.default_rng(0).random((20, 6, 10)) < np.linspace(0, 0.4, 20)[:, None, None]
    ):
        heights = (cells[::-1] * np.arange(1, 7)[:, None]).max(axis=0)
        board = SimpleNamespace(width=10, height=6, heights=heights, filled=cells[::-1].item)
        found = features.observation({"board": cells.astype(np.int8), "piece": 0})
        assert found.tolist() == [mixed(board), heights.sum()]


def test_a_count_of_holes_plays_the_games_of_ours():
    ours, mine = (Controller(tetris(holes), [-1, -4]).evaluate(30) for holes in ("holes", my_holes))
    np.testing.assert_array_equal(mine.lengths, ours.lengths)
    with pytest.warns(UserWarning, match="cannot be compiled"):
        in_python = Controller(tetris(summed_holes), [-1, -4]).evaluate(2, workers=2)
    np.testing.assert_array_equal(in_python.lengths, ours.lengths[:2])


@pytest.mark.parametrize(
    "learn",
    [
        slow(lambda env: AfterstateTD(env, seed=0).learn(2000)),
        lambda env: CrossEntropy(env, population=10, initial_weights=[-1, -1], seed=0).learn(
            iterations=2
        ),
    ],
)
def test_learners_take_it(learn):
    np.testing.assert_array_equal(learn(tetris(my_holes)).weights, learn(tetris("holes")).weights)


def test_the_board_is_as_the_manual_says():
    def corner(board):
        return -100 * board.filled(0, 0) + 10 * board.heights[1] + board.height

    def beside(board):
        return board.filled(0, -1)

    board = np.zeros((6, 10), np.int8)
    board[5, 0] = board[3, 1] = 1
    env, seen = gym.make("tdgym/Tetris-v0", height=6), {"board": board, "piece": 0}
    features = TetrisFeatures(env, corner, piece=False)
    assert features.observation(seen).tolist() == [-64]
    assert features.observation(seen) in features.observation_space
    with pytest.raises(IndexError, match="outside the board"):
        TetrisFeatures(env, beside).observation(seen)
