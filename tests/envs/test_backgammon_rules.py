import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import gnubg
from tdgym.envs.backgammon import START, Position, legal_plays
from tdgym.envs.backgammon.board import points_won
from tests.backgammon_turns import (
    boards_by_mask,
    boards_of,
    lone_env,
    openspiel_turns,
    position,
    turns,
)
from tests.helpers import needs, needs_gnubg

HOME = {6: 5, 5: 5, 4: 5}


def notation(*arguments):
    return sorted(map(str, legal_plays(*arguments)))


@needs_gnubg
def test_ids_match_gnu_backgammon():
    positions = [at for at, _ in turns(6000)]
    ids = gnubg.ids(positions)
    assert [at.id for at in positions] == ids
    assert list(map(Position.from_id, ids)) == positions


@needs_gnubg
def test_plays_match_gnu_backgammon_where_play_seldom_leads():
    sample = list(turns(600))[::2]
    for (at, dice), theirs in zip(sample, gnubg.plays(sample), strict=True):
        assert {play.after for play in legal_plays(at, dice)} == theirs, (at, dice)


def test_the_mask_reaches_the_same_boards():
    env = lone_env()
    for at, dice in turns(1500, seed=1):
        assert boards_by_mask(env, at, dice) == boards_of(legal_plays(at, dice)), (at, dice)


def test_a_plays_actions_make_it():
    env = lone_env()
    for at, dice in turns(300, seed=2):
        for play in legal_plays(at, dice)[:20]:
            env.reset(options={"position": at, "dice": dice})
            for action in play.actions:
                assert not env.passed
                env.step(action)
            assert env.position == play.after


@needs("pyspiel")
def test_plays_match_openspiel():
    sample = list(openspiel_turns(20))
    assert len(sample) > 1500
    for at, dice, theirs in sample:
        plays = legal_plays(at, dice)
        assert (boards_of(plays), len(plays)) == (theirs, len(theirs)), (at, dice)


def test_the_higher_die_is_forced_where_only_one_can_be_played():
    assert notation(position({24: 1, 1: 14}, {12: 2, 13: 13}), (5, 6)) == ["24/18"]


def test_both_dice_are_used_even_where_one_would_end_the_game():
    assert notation("/66AACACAAAAAA", (2, 1)) == ["2/1*/off"]


def test_the_longest_list_is_whole():
    assert len(legal_plays("REQkon6UklJKKQ", (1, 1))) == 2226


def test_nothing_moves_against_a_closed_board():
    assert legal_plays(position({25: 1, 6: 14}, dict.fromkeys(range(1, 7), 2)), (3, 4)) == []


@pytest.mark.parametrize(
    ("at", "dice", "written"),
    [
        (START, (6, 5), "24/13"),
        (START, (3, 1), "8/5 6/5"),
        (START, (2, 2), "13/11(2) 6/4(2)"),
        (START, (5, 5), "13/3(2)"),
        (position({25: 1, 13: 1}, {3: 1, **HOME, 4: 4}), (3, 2), "bar/22* 13/11"),
        (position({8: 2}, {20: 1}), (3, 3), "8/5*/2(2)"),
        (position({6: 1, 2: 1}, HOME), (6, 5), "6/off 2/off"),
    ],
)
def test_notation(at, dice, written):
    assert written in notation(at, dice)


@pytest.mark.parametrize(
    ("loser", "points"), [({6: 14}, 1), ({18: 15}, 2), ({19: 1, 6: 14}, 3), ({25: 1, 6: 14}, 3)]
)
def test_gammons_and_backgammons(loser, points):
    assert points_won(position({}, loser).board()) == points


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Position.from_id("4HPwATDgc/AB"), "14 letters"),
        (lambda: Position.from_id(None), "14 letters"),
        (lambda: Position.from_id("//////////////"), "more checkers or points"),
        (lambda: Position.from_id("AAAAAAAAAAAAAA"), "both sides have borne off"),
        (lambda: position({6: 16}, HOME), "mover has 16 checkers"),
        (lambda: position({6: -1}, HOME), "at least 0"),
        (lambda: position({19: 1}, HOME), "both sides have checkers on the mover's point 19"),
        (lambda: position(*[dict.fromkeys([1, 2, 3, 4, 5, 6, 25], 2)] * 2), "closed board"),
        (lambda: Position([1] * 15, [0] * 25), r"shape \(25,\)"),
        (lambda: legal_plays(START, (0, 3)), "each die must be at least 1"),
        (lambda: legal_plays(START, (3, 7)), "each die must be at most 6"),
        (lambda: legal_plays(START, "31"), "two numbers"),
    ],
)
def test_the_impossible_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@settings(max_examples=300)
@given(st.integers(0, 13), st.text("AaBbCcDdgw0479+/ é", min_size=1, max_size=2))
def test_a_mistyped_id_is_refused_or_read_as_typed(at, typed):
    text = START.id[:at] + typed + START.id[at + len(typed) :]
    try:
        read = Position.from_id(text).id
    except ValueError as error:
        read = text.strip() if "position ID" in str(error) else None
    assert read == text.strip()
