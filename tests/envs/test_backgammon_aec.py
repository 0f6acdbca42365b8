"""The two-player game."""

import pytest

from tests.helpers import needs

pytestmark = needs("pettingzoo")


@pytest.fixture
def aec():
    from tdgym.envs.backgammon import aec

    return aec


def test_pettingzoo_accepts_the_two_player_game(aec):
    from pettingzoo.test import api_test, seed_test

    api_test(aec.env(), num_cycles=500)
    seed_test(aec.env)


def test_two_players_take_whole_legal_turns_and_score_oppositely(aec):
    env, totals, turn = aec.env(gammons=True, strict=True, render_mode="ansi"), {}, None
    env.reset(seed=1)
    for agent in env.agent_iter():
        _, totals[agent], over, _, _ = env.last()
        if not (over or turn):
            turn, mover = list(env.game.plays()[-1].actions), agent
        assert over or agent == mover
        env.step(None if over else turn.pop(0))
    assert totals["player_0"] == -totals["player_1"] != 0
    assert f"{'X' if totals['player_0'] > 0 else 'O'} wins" in env.render()


def test_the_mask_is_in_the_observation_as_in_pettingzoos_board_games(aec):
    env = aec.env(strict=True)
    env.reset(seed=0)
    for agent in env.agent_iter():
        seen, _, over, _, info = env.last()
        assert seen in env.observation_space(agent)
        assert seen["action_mask"].tolist() == info["action_mask"].tolist()
        for other in set(env.agents) - {agent}:
            assert not env.observe(other)["action_mask"].any()
        env.step(None if over else seen["action_mask"].argmax())
