from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from scipy import stats

import tdgym
from tdgym.envs.backgammon import START, legal_plays
from tests.backgammon_turns import position

HOME = {6: 5, 5: 5, 4: 5}


def backgammon(**arguments):
    return gym.make("tdgym/Backgammon-v0", **arguments)


def first_play(at, dice):
    return legal_plays(at, dice)[0]


def random_game(env, seed):
    (observation, info), over, seen = env.reset(seed=seed), False, []
    env.action_space.seed(seed)
    while not over:
        observation, reward, over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        assert info["action_mask"].any()
        seen.append((observation.tolist(), reward))
    return seen


def test_the_opening_roll_is_fair_and_never_doubles():
    rolls = Counter()

    def opponent(at, dice):
        rolls["theirs", dice] += at == START
        return first_play(at, dice)

    env = backgammon(opponent=opponent).unwrapped
    for seed in range(3000):
        env.reset(seed=seed)
        if env.position == START:
            rolls["mine", env.dice] += 1
    assert (len(rolls), rolls.total()) == (30, 3000)
    assert all(len(set(dice)) == 2 for _, dice in rolls)
    assert stats.chisquare(list(rolls.values())).pvalue > 0.001


def test_later_rolls_are_fair():
    env = backgammon().unwrapped
    env.reset(seed=0)
    rolls = Counter()
    for _ in range(7200):
        env.reset(options={"position": position({24: 15}, {24: 15})})
        rolls[env.dice] += 1
    expected = [200 if len(dice) == 4 else 400 for dice in rolls]
    assert stats.chisquare(list(rolls.values()), expected).pvalue > 0.001


@pytest.mark.parametrize(("gammons", "won", "lost"), [(False, 1, 0), (True, 3, -2)])
def test_rewards(gammons, won, lost):
    env = backgammon(gammons=gammons)
    env.reset(options={"position": position({1: 1}, {20: 15}).id, "dice": (1, 1)})
    assert env.step(0)[1:3] == (won, True)
    assert env.step(0)[1:3] == (0, True)
    env.reset(options={"position": position({13: 15}, {1: 1}), "dice": (2, 1)})
    assert env.step(6 * 12)[1:3] == (0, False)
    assert env.step(6 * 12 + 1)[1:3] == (lost, True)
    assert env.step(0)[1:3] == (0, True)
    env.reset(options={"position": position({25: 15}, {1: 2}), "dice": (1, 1)})  # it cannot enter
    assert [env.step(0)[1:3] for _ in range(2)] == [(-3 * gammons, True), (0, True)]


def test_passes_happen_inside():
    env = backgammon(opponent=first_play)
    shut_out = position({25: 1, 6: 14}, dict.fromkeys(range(1, 7), 2))
    env.reset(seed=0, options={"position": shut_out, "dice": (3, 4)})
    assert env.unwrapped.position.pips[1] < shut_out.pips[1]
    assert env.unwrapped.plays()


def test_a_masked_action_is_played_as_the_nearest_legal_one_unless_strict():
    options = {"position": START, "dice": (6, 5)}
    env, strict = backgammon(), backgammon(strict=True)
    env.reset(options=options), strict.reset(options=options)
    with pytest.raises(ValueError, match="action 149 is masked"):
        strict.step(149)
    observation, *_, info = env.step(149)
    assert info["illegal_action"]
    np.testing.assert_array_equal(observation, strict.step(6 * 23 + 5)[0])


@pytest.mark.parametrize("answer", [None, START, legal_plays(START, (3, 1))[0], "24/13"])
def test_an_opponents_illegal_play_is_refused_and_the_game_stays(answer):
    env = backgammon(opponent=lambda at, dice: answer).unwrapped
    env.reset(seed=0, options={"position": START, "dice": (6, 5)})
    env.step(6 * 23 + 5)
    before = env.state
    with pytest.raises(ValueError, match="not a legal play of"):
        env.step(6 * 17 + 4)
    assert env.state == before


def test_a_net_plays_alike_by_name_as_an_object_and_as_a_function():
    net = tdgym.pretrained("td-gammon-0")
    games = [random_game(backgammon(opponent=o), 3) for o in ("td-gammon-0", net, net.choose)]
    assert games[0] == games[1] == games[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"position": "nonsense"}, "position ID"),
        ({"position": position({}, HOME)}, "is over"),
        ({"dice": (1, 2, 3)}, "two numbers"),
        ({"state": [*START.mover, *START.opponent, 1, 1, 1, 0, 0, 0, 0, 0, 0]}, "do not fit"),
    ],
)
def test_an_impossible_start_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        backgammon().reset(options=options)


def test_an_unknown_opponent_is_named():
    with pytest.raises(ValueError, match="did you mean 'td-gammon-best'"):
        backgammon(opponent="tdgammon-best")


@pytest.mark.slow
def test_maskable_ppo_never_takes_a_masked_action():
    model = MaskablePPO("MlpPolicy", backgammon(strict=True), n_steps=256, n_epochs=1, seed=0)
    assert len(model.learn(512).ep_info_buffer) > 1


def test_the_text():
    env = backgammon(render_mode="ansi")
    env.reset(options={"position": START, "dice": (2, 6)})
    lines = env.render().splitlines()
    assert lines[1] == "|  X  .  .  .  O  . |  O  .  .  .  .  X |"
    assert lines[-2:] == ["O: 167 pips, 0 on the bar, 0 off", "X to play 6-2"]
