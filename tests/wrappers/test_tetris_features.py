import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from tdgym.envs.tetris.feature_sets import FEATURES
from tdgym.wrappers import AfterstateFeatures, TetrisFeatures
from tests import plain_tetris as plain
from tests.helpers import slow
from tests.plain_tetris import drawn

EVERY = list(FEATURES)
thorough = settings(max_examples=60)


def tetris(board):
    return gym.make("tdgym/Tetris-v0", height=board.shape[0], width=board.shape[1])


def expected(grid, rows, **what):
    named = plain.features(grid, rows, **what)
    return np.hstack([named[name] for name in EVERY]).tolist()


@pytest.mark.parametrize("width", [slow(4), 10, slow(16)])
@thorough
@given(data=st.data(), piece=st.integers(0, 6), final=st.sampled_from(["zeros", "features"]))
def test_every_afterstate_matches_the_plain_grid(width, data, piece, final):
    board = data.draw(plain.boards(width))
    env = AfterstateFeatures(tetris(board), EVERY, final)
    rows, legal = env.observation({"board": board, "piece": piece}), plain.placements(piece, width)
    assert rows in env.observation_space
    assert not np.delete(rows, list(legal), axis=0).any()
    for action, cells in legal.items():
        after, what = plain.drop(board, cells)
        features = np.multiply(
            expected(after, len(board), **what), final != "zeros" or not what["loses"]
        )
        row = dict(zip(env.names, rows[action].tolist(), strict=True))
        assert row == dict(
            zip(env.names, [*features, what["lines"], 1, what["loses"]], strict=True)
        )


@thorough
@given(board=plain.boards(7), piece=st.integers(0, 6))
def test_the_standing_board_matches_the_plain_grid(board, piece):
    env = TetrisFeatures(tetris(board), EVERY)
    features = env.observation({"board": board, "piece": piece})
    assert features in env.observation_space
    assert (
        features.tolist() == expected(board[::-1].tolist(), len(board)) + np.eye(7)[piece].tolist()
    )


def test_the_published_features_of_a_board_worked_by_hand():
    board = drawn("....  #.#.  #.##  ..#.  #.##")
    names = ["bertsekas", "row_transitions", "column_transitions", "wells", "well_depths"]
    env = TetrisFeatures(
        tetris(board), [*names, "hole_depth", "rows_with_holes", "diversity"], False
    )
    bertsekas = [4, 0, 4, 3, 4, 4, 1, 4, 2, 1]
    assert env.observation({"board": board, "piece": 0}).tolist() == [
        *bertsekas,
        14,
        8,
        10,
        12,
        3,
        1,
        1,
    ]


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize(
    ("encoder", "shape"), [(TetrisFeatures, (29,)), (AfterstateFeatures, (40, 25))]
)
def test_passes_the_checker_and_takes_every_form_of_batch(encoder, shape):
    env = encoder(gym.make("tdgym/Tetris-v0"))
    check_env(env, skip_render_check=True)
    env.env.observation_space.seed(0)
    raw = [env.env.observation_space.sample() for _ in range(300)]
    singly = [env.observation(observation) for observation in raw]
    assert singly[0].shape == shape
    assert all(features in env.observation_space for features in singly)
    stacked = {key: np.array([each[key] for each in raw], float) for key in raw[0]}
    for twin in (copy.deepcopy(env), gym.make(EnvSpec.from_json(env.spec.to_json()))):
        np.testing.assert_array_equal(twin.encode(raw), singly)
        np.testing.assert_array_equal(twin.encode(stacked), singly)


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        ({"board": np.zeros((20, 10), np.int8), "piece": 7}, "piece must be from 0 to 6"),
        ({"board": np.full((20, 10), -1, np.int8), "piece": 0}, "only 0s and 1s"),
        ({"board": np.full((20, 10), 0.5), "piece": 0}, "outside"),
        ({"board": np.zeros((10, 20), np.int8), "piece": 0}, "needs shape"),
        ({"board": np.zeros((2, 20, 10)), "piece": 0}, "need such pieces"),
        (np.zeros((20, 10)), "a dict of 'board' and 'piece'"),
    ],
)
def test_a_bad_observation_is_refused(observation, cause):
    with pytest.raises(ValueError, match=cause):
        AfterstateFeatures(gym.make("tdgym/Tetris-v0")).observation(observation)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="Tetris's own observations"):
        TetrisFeatures(gym.make("tdgym/MountainCar-v0"))
    with pytest.raises(ValueError, match="did you mean 'dellacherie'"):
        AfterstateFeatures(gym.make("tdgym/Tetris-v0"), ["holes", "delacherie"])
