"""The native vector environments, with Gymnasium's own `SyncVectorEnv` as the referee."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from tdgym.envs import TASKS
from tdgym.envs.backgammon import legal_plays
from tdgym.envs.vector import TaskVectorEnv
from tests.helpers import assert_alike, both_kinds, play_alike

CAR, TETRIS, BACKGAMMON = "tdgym/MountainCar-v0", "tdgym/Tetris-v0", "tdgym/Backgammon-v0"


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("name", TASKS)
def test_it_gives_what_sync_gives(name, mode):
    ours, sync = both_kinds(name, mode, max_episode_steps=90 if name == BACKGAMMON else 25)
    assert isinstance(ours, TaskVectorEnv)
    assert (ours.observation_space, ours.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    assert play_alike(ours, sync, 200) >= 6


def test_seeds_and_options_as_in_sync():
    ours, sync = both_kinds(TETRIS, AutoresetMode.NEXT_STEP)
    board = np.tri(20, 10, -12, int)
    for seed, options in [([5, 5, 2**70], None), ([None, 1, None], {"board": board}), (None, None)]:
        assert_alike(ours.reset(seed=seed, options=options), sync.reset(seed=seed, options=options))
    with pytest.raises(ValueError, match="did you mean 'board'"):
        ours.reset(seed=9, options={"bored": board})
    assert_alike(ours.reset(), sync.reset())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("name", ["tdgym/PuddleWorld-v0", TETRIS, BACKGAMMON])
def test_a_copy_goes_on_alike(name, clone):
    envs = gym.make_vec(name, 3)
    envs.reset(seed=0)
    envs.step([0, 1, 2])
    twin = clone(envs)
    for _ in range(150):
        assert_alike(twin.step([3, 1, 0]), envs.step([3, 1, 0]))


def test_the_spec_makes_it_again():
    envs = gym.make_vec(CAR, 2, max_episode_steps=3, autoreset_mode="SameStep")
    assert play_alike(envs, gym.make_vec(EnvSpec.from_json(envs.spec.to_json())), 9) == 6


def test_the_registered_time_limit_holds_unless_lifted():
    for arguments, cuts in [({}, 1), ({"max_episode_steps": -1}, 0)]:
        envs = gym.make_vec("tdgym/Baird-v0", **arguments)
        envs.reset()
        assert sum(envs.step([0])[3][0] for _ in range(1500)) == cuts


@pytest.mark.parametrize("actions", [[0, 3], [-1, 0], [0], [0.0, 1.0], None, [[0], [1]], "01"])
def test_bad_actions_change_nothing(actions):
    envs, twin = gym.make_vec(CAR, 2), gym.make_vec(CAR, 2)
    envs.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match=r"outside Discrete|whole numbers"):
        envs.step(actions)
    strided = np.array([2, 9, 1, 9], np.uint8)[::2]
    assert_alike(envs.step(strided), twin.step([2, 1]))


def test_misuse_is_named():
    envs = gym.make_vec(CAR, 2, max_episode_steps=1, autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded):
        envs.reset(options={"reset_mask": [True, False]})
    with pytest.raises(ValueError, match="one seed or 2"):
        envs.reset(seed=[1])
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match="autoreset is disabled"):
        envs.step([0, 0])
    with pytest.raises(ValueError, match="at most 262,144"):
        gym.make_vec(CAR, 10**9)
    with pytest.raises(ValueError, match="did you mean 'SameStep'"):
        gym.make_vec(CAR, autoreset_mode="same_step")


def test_strict_refuses_a_masked_action_before_any_is_played():
    envs = gym.make_vec(BACKGAMMON, 2, strict=True)
    envs.reset(seed=0)
    masks, before = envs.action_masks(), envs.states.copy()
    with pytest.raises(ValueError, match=r"environment 1's action.*masked"):
        envs.step([masks[0].argmax(), masks[1].argmin()])
    np.testing.assert_array_equal(envs.states, before)


def test_a_python_opponent_plays_in_each():
    asked = []

    def opponent(position, dice):
        asked.append(dice)
        return legal_plays(position, dice)[0]

    envs = gym.make_vec(BACKGAMMON, 2, opponent=opponent)
    envs.reset(seed=0)
    for _ in range(8):
        envs.step([0, 0])
    assert len(asked) >= 4


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
@pytest.mark.parametrize("name", [CAR, TETRIS, BACKGAMMON])
def test_it_draws_what_sync_draws(name, mode):
    ours, sync = both_kinds(name, AutoresetMode.NEXT_STEP, render_mode=mode, max_episode_steps=3)
    ours.reset(seed=1), sync.reset(seed=1)
    for action in (0, 1, 2, 1, 0):
        assert data_equivalence(ours.render(), sync.render())
        ours.step([action] * 3), sync.step([action] * 3)


def test_one_window_shows_many():
    envs = gym.make_vec(TETRIS, 20, render_mode="human")
    envs.reset(seed=0)
    assert envs.render() is None
    window = envs._views._window
    assert window.is_open
    envs.close()
    assert not window.is_open


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("name", [CAR, TETRIS, BACKGAMMON])
def test_async_gives_the_same(name):
    ours = gym.make_vec(name, 2, max_episode_steps=20)
    theirs = gym.make_vec(name, 2, "async", max_episode_steps=20)
    assert play_alike(ours, theirs, 50) >= 4
    theirs.close()


@pytest.mark.parametrize(
    ("name", "setting", "values"),
    [
        (CAR, "force", [0.001, 0.01, 0.01]),
        (CAR, "state", [(-1.0, 0.0), (0.0, 0.01), (0.49, 0.07)]),
        (CAR, "_max_episode_steps", [2, 9, 4]),
        ("tdgym/RandomWalk-v0", "max_jump", 700),
        (BACKGAMMON, "opponent", "random"),
    ],
)
def test_attributes_are_set_and_read_as_in_sync(name, setting, values):
    both = ours, sync = both_kinds(name, AutoresetMode.NEXT_STEP, max_episode_steps=9)
    for envs in both:
        envs.reset(seed=0), envs.step([0, 0, 0]), envs.set_attr(setting, values)
    assert_alike(ours.step([0, 0, 0]), sync.step([0, 0, 0]))
    for attribute in (setting, "state", "settings", "_elapsed_steps", "np_random_seed"):
        assert ours.get_attr(attribute) == sync.get_attr(attribute)
    assert play_alike(ours, sync, 30) >= 9
    assert ours.single_form.unwrapped.settings == sync.envs[0].unwrapped.settings
    assert play_alike(copy.deepcopy(ours), sync, 30) >= 9


@pytest.mark.parametrize("name", [CAR, TETRIS])
def test_methods_are_called_as_in_sync(name):
    ours, sync = both_kinds(name, AutoresetMode.NEXT_STEP, render_mode="ansi")
    ours.reset(seed=0), sync.reset(seed=0)
    for call, options in [(("step", 1), {}), (("reset",), {"seed": 5}), (("render",), {})]:
        assert data_equivalence(ours.call(*call, **options), sync.call(*call, **options))
        assert_alike(ours.step([0, 1, 2]), sync.step([0, 1, 2]))


def test_a_refused_attribute_changes_nothing():
    cars, games = gym.make_vec(CAR, 2), gym.make_vec(BACKGAMMON, 2)
    with pytest.raises(ValueError, match="force must be a finite number"):
        cars.set_attr("force", [0.1, None])
    with pytest.raises(AttributeError, match="use set_attr"):
        cars.force = 0.1
    with pytest.raises(ValueError, match="Python function"):
        games.set_attr("opponent", print)
    assert (cars.get_attr("force"), games.get_attr("opponent")) == ((0.001,) * 2, ("random",) * 2)


def test_each_game_is_as_strict_as_it_was_set():
    envs = gym.make_vec(TETRIS, 2)
    envs.set_attr("strict", [False, True])
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="environment 1's action"):
        envs.step(envs.action_masks().argmin(axis=1))


def test_a_spec_without_a_time_limit_makes_a_vector_without_one():
    envs = gym.make_vec(gym.make("tdgym/Baird-v0", max_episode_steps=-1).spec)
    envs.reset()
    assert not any(envs.step([0])[3][0] for _ in range(1500))
