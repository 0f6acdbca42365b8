import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, flatten
from hypothesis import given
from hypothesis import strategies as st

from tdgym.wrappers import TileCoding
from tests.helpers import Spaces, car


def square(**options):
    return TileCoding(Spaces(Box(0, 1, (2,))), **options)


def test_hand_worked_tiles():
    # (0.3, 0.6) is (0.6, 1.2) in tile widths, and the tilings move by (1, 3) / 4 of one:
    # (0.6, 1.2), (0.85, 1.95), (1.1, 1.7), (1.35, 1.45), on grids of 3 by 3.
    assert square(tilings=4, tiles=2).observation([0.3, 0.6]).tolist() == [1, 1, 4, 4]
    # Uniform offsets: (0.6, 1.2), (0.85, 1.45), (1.1, 1.7), (1.35, 1.95).
    uniform = square(tilings=4, tiles=2, offsets="uniform")
    assert uniform.observation([0.3, 0.7]).tolist() == [1, 1, 4, 5]


def test_shared_tiles_fall_off_with_distance():
    env = TileCoding(Spaces(Box(0, 8, (1,))))
    here = env.observation([3.01])
    shared = [int(np.sum(env.observation([3.01 + i / 8]) == here)) for i in range(10)]
    assert shared == [8, 7, 6, 5, 4, 3, 2, 1, 0, 0]


@given(st.lists(st.floats(allow_nan=False, width=32), min_size=2, max_size=2))
def test_one_tile_per_tiling_at_and_beyond_the_bounds(point):
    env = square()
    assert env.observation(point) in env.observation_space
    np.testing.assert_array_equal(env.observation(point), env.observation(np.clip(point, 0, 1)))


def test_dense_is_the_one_hot_form():
    sparse, point = square(), [0.2, 0.9]
    one_hot = flatten(sparse.observation_space, sparse.observation(point))
    np.testing.assert_array_equal(square(dense=True).observation(point), one_hot)


def test_discrete_states_fill_tiles_evenly():
    env = TileCoding(Spaces(Discrete(1000, start=1)), tilings=50, tiles=5)
    tiles = env.encode(np.arange(1, 1001))
    assert np.bincount(tiles[:, 0]).tolist() == [200] * 5
    assert np.bincount(tiles[:, 1]).tolist() == [196, 200, 200, 200, 200, 4]


def test_a_huge_tiling_is_refused_and_hashing_cures_it():
    env = Spaces(Box(0, 1, (30,)))
    with pytest.raises(ValueError, match=r"about 10\^29 features.*hash_size="):
        TileCoding(env)
    hashed = TileCoding(env, hash_size=2**16)
    tiles = hashed.encode(np.random.default_rng(0).random((500, 30)))
    assert tiles.max() < 2**13
    assert len(np.unique(tiles[:, 0])) > 470  # 485 are expected from a perfect hash


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tilings": 0}, "tilings must be at least 1"),
        ({"tiles": 2.5}, "tiles must be a whole number"),
        ({"tiles": [2, 2, 2]}, "each of the 2 dimensions"),
        ({"low": 1}, "low must be below high"),
        ({"high": [1, np.inf]}, "high in dimension 1"),
        ({"offsets": "asymetric"}, "did you mean 'asymmetric'"),
        ({"offsets": np.ones((8, 2))}, "fractions of a tile"),
    ],
)
def test_bad_parameters_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        square(**options)


def test_absurd_bounds_and_other_spaces_are_refused():
    with pytest.raises(ValueError, match="dimension 0"):
        TileCoding(Spaces(Box(-3e38, 3e38, (1,))))
    with pytest.raises(ValueError, match="a fixed count of numbers"):
        TileCoding(Spaces(gym.spaces.Text(5)))
    assert car().observation_space.nvec.tolist() == [81] * 8


def test_stripes_ignore_the_other_dimensions():
    env = square(tilings=1, tiles=[4, 2], subsets=[[0], [1], [0, 1]])
    assert env.observation_space.nvec.tolist() == [5, 3, 15]
    assert env.encode([[0.6, 0.1], [0.6, 0.9]]).tolist() == [[2, 0, 6], [2, 1, 7]]


def test_irregular_edges_are_offset_within_each_tile():
    env = square(tilings=2, edges=[[0, 0.1, 0.9, 1], None], subsets=[[0]])
    places = [-1, 0.04, 0.06, 0.1, 0.49, 0.51, 0.92, 2]
    first, second = env.encode([[place, 0] for place in places]).T
    assert (first.tolist(), second.tolist()) == ([0, 0, 0, 1, 1, 1, 2, 2], [0, 0, 1, 1, 1, 2, 2, 3])


def test_logarithmic_tiles():
    env = TileCoding(Spaces(Box(1, 1000, (1,))), tilings=1, tiles=3, edges="log")
    assert env.encode([[1], [9], [11], [99], [101]]).ravel().tolist() == [0, 0, 1, 1, 2]
    widths = np.diff(square(edges="log").settings["edges"][0])
    np.testing.assert_allclose(widths[1:] / widths[:-1], 10 ** (1 / 8))


def test_diagonal_stripes():
    env = square(tilings=1, tiles=4, directions=[[1, -1]])
    points = [[0.2, 0.1], [0.9, 0.8], [0.1, 0.2], [0, 1], [1, 0]]
    assert env.encode(points).ravel().tolist() == [2, 2, 1, 0, 3]


def test_a_periodic_dimension_has_no_seam():
    env = TileCoding(Spaces(Box(0, 8, (1,))), periodic=True)
    assert env.observation_space.nvec.tolist() == [8] * 8
    for start in (3.8, 7.8):
        assert np.sum(env.observation([start]) == env.observation([(start + 0.25) % 8])) == 6
    np.testing.assert_array_equal(env.observation([-14.7]), env.observation([1.3]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"subsets": [0, 1]}, "lists of distinct dimensions"),
        ({"subsets": [[2]]}, "at most 1"),
        ({"edges": [[0, 1, 0.5], None]}, "rising"),
        ({"edges": [[0, 1]]}, "each of the 2 dimensions"),
        ({"directions": [[0, 0]]}, "row of zeros"),
        ({"directions": [1, 1]}, r"shape \(n, 2\)"),
        ({"edges": "log", "periodic": True}, "periodic dimension cannot"),
    ],
)
def test_bad_shapes_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        square(**options)


@pytest.mark.parametrize("tilings", [3, 6, 8, 10])
def test_every_tiling_has_its_own_offset_in_every_dimension(tilings):
    offsets = TileCoding(Spaces(Box(0, 1, (3,))), tilings).settings["offsets"]
    np.testing.assert_allclose(np.sort(offsets, axis=0).T * tilings, [range(tilings)] * 3)
