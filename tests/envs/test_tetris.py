import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from scipy import stats

from tdgym.envs.drawing import tetris as drawing
from tdgym.envs.tetris import PIECES
from tests import plain_tetris as plain
from tests.plain_tetris import drawn


def started(board, piece, **arguments):
    height, width = board.shape
    env = gym.make("tdgym/Tetris-v0", width=width, height=height, **arguments)
    return env, env.reset(seed=0, options={"board": board, "piece": piece})[1]


@pytest.mark.parametrize(
    ("width", "overflow"),
    [(4, "before"), (4, "after"), (7, "after"), (10, "before"), (16, "before")],
)
@settings(max_examples=60)
@given(data=st.data(), piece=st.integers(0, 6))
def test_every_placement_matches_the_plain_grid(width, overflow, data, piece):
    board = data.draw(plain.boards(width))
    env, info = started(board, piece, overflow=overflow)
    legal = plain.placements(piece, width)
    assert np.flatnonzero(info["action_mask"]).tolist() == list(legal)
    assert not (info["losing_mask"] & ~info["action_mask"]).any()
    for action, cells in legal.items():
        after, what = plain.drop(board, cells, overflow)
        env.reset(options={"board": board, "piece": piece})
        observation, reward, terminated, truncated, _ = env.step(action)
        assert (reward, terminated, truncated) == (what["lines"], what["loses"], False)
        assert info["losing_mask"][action] == terminated
        expected = board if terminated else plain.as_board(after, len(board))
        np.testing.assert_array_equal(observation["board"], expected)


@pytest.mark.parametrize(("overflow", "lines", "lost"), [("before", 0, True), ("after", 2, False)])
def test_a_piece_that_sticks_out_but_clears_lines(overflow, lines, lost):
    env, _ = started(drawn("###. ###. .### .###"), PIECES.index("I"), overflow=overflow)
    observation, reward, terminated, _, info = env.step(1 * 4 + 3)
    assert (reward, terminated) == (lines, lost)
    after = "###. ###. .### .###" if lost else "...# ...# .### .###"
    np.testing.assert_array_equal(observation["board"], drawn(after))
    assert info["action_mask"].any()


def test_a_piece_that_fills_a_row_above_the_top_can_clear_it():
    env, _ = started(drawn("#... #... #... #..."), PIECES.index("I"), overflow="after")
    assert env.step(0)[1:3] == (1, False)


def test_pieces_are_uniform_and_independent():
    env = gym.make("tdgym/Tetris-v0")
    pairs, piece = np.zeros((7, 7)), env.reset(seed=0)[0]["piece"]
    for step in range(20_000):
        observation, _, terminated, _, _ = env.step(step % 40)
        if terminated:
            observation, _ = env.reset()
        pairs[piece, observation["piece"]] += not terminated
        piece = observation["piece"]
    assert stats.chisquare(pairs.ravel()).pvalue > 0.001


@pytest.mark.parametrize(("piece", "masked", "played"), [("I", 9, 6), ("I", 35, 15), ("O", 39, 8)])
def test_a_masked_action_is_pushed_inside_the_wall_unless_strict(piece, masked, played):
    def step(action, **arguments):
        return started(np.zeros((20, 10)), PIECES.index(piece), **arguments)[0].step(action)

    (one, *_, flagged), (other, *_, plain_info) = step(masked), step(played)
    np.testing.assert_array_equal(one["board"], other["board"])
    assert (flagged["illegal_action"], plain_info["illegal_action"]) == (True, False)
    with pytest.raises(ValueError, match=f"action {masked} is masked"):
        step(masked, strict=True)


def test_maskable_ppo_never_takes_a_masked_action():
    env = gym.make("tdgym/Tetris-v0", height=6, strict=True)
    model = MaskablePPO("MultiInputPolicy", env, n_steps=64, batch_size=64, n_epochs=1, seed=0)
    assert len(model.learn(128).ep_info_buffer) > 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"width": 3}, "width must be at least 4"),
        ({"width": 17}, "width must be at most 16"),
        ({"height": 10**9}, "height must be at most 28"),
        ({"height": 9.5}, "height must be a whole number"),
        ({"overflow": "afer"}, "did you mean 'after'"),
    ],
)
def test_an_impossible_game_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make("tdgym/Tetris-v0", **arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"board": drawn(".... .... #### #...")}, "row 2 of the board is full"),
        ({"board": np.zeros((5, 4))}, r"shape \(4, 4\), not \(5, 4\)"),
        ({"board": np.eye(4) * 2}, "only 0s and 1s"),
        ({"board": "empty"}, "array of numbers"),
        ({"piece": 7}, "piece must be at most 6"),
        ({"piece": -1}, "piece must be at least 0"),
        ({"state": [16, 0, 0, 0, 0, 0, 0]}, "a column must be at most 15"),
    ],
)
def test_an_impossible_start_is_refused_and_the_game_goes_on(options, cause):
    env, _ = started(drawn(".... .... .... #..."), 1)
    state = env.unwrapped.state
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=5, options=options)
    assert env.unwrapped.state == state


def test_a_board_alone_gets_a_random_piece():
    env, board = gym.make("tdgym/Tetris-v0", width=4, height=4), drawn(".... .... .... #...")
    starts = [env.reset(seed=seed, options={"board": board.tolist()})[0] for seed in range(40)]
    assert {start["piece"] for start in starts} == set(range(7))
    np.testing.assert_array_equal(starts[0]["board"], board)


def test_a_cell_keeps_its_colour_as_lines_clear():
    env, _ = started(drawn(".... .... .... ##.."), PIECES.index("O"), render_mode="rgb_array")
    env.step(2)
    picture, layout = env.render(), drawing.Layout(4, 4)
    seen = [tuple(picture[layout.cell(x, 0).center[::-1]]) for x in (0, 3)]
    assert seen == [drawing.WELL, drawing.COLOURS[PIECES.index("O")]]


def test_the_text_shows_the_board_and_the_end():
    env, _ = started(drawn("#... #... #... ##.."), PIECES.index("O"), render_mode="ansi")
    assert env.render().endswith("|[][] . .|\n+--------+\npiece O  lines 0\n")
    env.step(0)
    assert "game over" in env.render()
