import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit
from hypothesis import given, settings
from hypothesis import strategies as st

import tdgym
from tdgym.agents import TD, GradientMC, HarmonicDecay, QLearning, Sarsa, TDGammon
from tdgym.envs.backgammon import legal_plays
from tdgym.wrappers import TileCoding
from tests.helpers import Spaces, assert_same, by_hand, car, walk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.npz"


def rewrite(path, edit):
    with np.load(path) as npz:
        arrays = dict(npz)
    about = json.loads(arrays.pop("about").item())
    edit(about, arrays)
    np.savez(path, about=np.array(json.dumps(about).encode()), **arrays)


@pytest.mark.parametrize("steps", [0, 300, 1234])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Sarsa(car(max_episode_steps=300), trace="dutch", epsilon=0.3),
        lambda: Sarsa(TimeLimit(TileCoding(car().env, offsets="random", seed=None), 150)),
        lambda: QLearning(car(), HarmonicDecay(0.1, 0.01, episodes=9), epsilon=0.5),
        lambda: TD(walk(n_states=50, max_jump=2), initial_weights=3),
        lambda: GradientMC(car(max_episode_steps=2500), policy=np.array([0.5, 0, 0.5])),
    ],
)
def test_resumes_exactly(make, steps, path):
    agent = make().learn(steps)
    agent.save(path)
    loaded = tdgym.load(path)
    assert (type(loaded), loaded.settings) == (type(agent), agent.settings)
    assert loaded.loop.compiled
    assert_same(loaded.learn(5000), agent.learn(5000))


def test_resumes_by_hand_between_act_and_observe(path):
    agent = Sarsa(car(), epsilon=0.5)
    action = agent.act(*by_hand(agent, 40))
    agent.save(path)
    loaded = Sarsa.load(path, car())
    for one in (agent, loaded):
        one.observe(*one.env.step(action))
    assert_same(loaded.learn(500), agent.learn(500))


def test_an_environment_in_use_is_left_alone(path):
    agent = Sarsa(car(), seed=0).learn(50)
    agent.save(path)
    tdgym.load(path, agent.learn(50).env)
    assert_same(agent.learn(50), Sarsa(car(), seed=0).learn(150))


def test_someone_elses_environment_must_be_given(path):
    def make(**options):
        return TileCoding(gym.make("MountainCar-v0"), **options)

    agent = Sarsa(make(), seed=0).learn(500)
    agent.save(path)
    with pytest.raises(tdgym.LoadError, match="pass that environment as env="):
        tdgym.load(path)
    one, other = tdgym.load(path, make()), tdgym.load(path, "MountainCar-v0")
    assert_same(one, agent)
    assert_same(one.learn(400), other.learn(400))
    for env in (make(offsets="uniform"), make(tiles=4), make().env, car()):
        with pytest.raises(tdgym.LoadError, match="does not give the features"):
            tdgym.load(path, env)


def test_a_function_must_be_set_again(path):
    Sarsa(car(), epsilon=lambda steps: 0.1).learn(10).save(path)
    loaded = tdgym.load(path)
    assert len(loaded.evaluate(1, max_steps=5).returns) == 1
    with pytest.raises(ValueError, match=r"set agent\.epsilon again"):
        loaded.learn(10)
    loaded.epsilon = 0.1
    assert loaded.learn(10).steps == 20


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    agent = TD(walk()).learn(10)
    agent.save(path)

    def full_disk(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"cannot write .*agent.npz: no space"):
        agent.learn(10).save(path)
    assert tdgym.load(path).steps == 10
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda about, _: about.update(version=99), "upgrade tdgym"),
        (lambda about, _: about.update(format="other"), "not written by"),
        (
            lambda about, _: about.update(agent="this.Agent"),
            "this.Agent, which this tdgym does not have",
        ),
        (lambda about, _: about["env"].update(id="this:Env-v0"), "env="),
        (lambda about, _: about["env"]["wrappers"][1].update(name="this"), "env="),
        (lambda about, _: about["position"].update(state=[9, 9]), "the state must be"),
        (lambda _, arrays: arrays.pop("weights"), "weights"),
        (lambda _, arrays: arrays.update(weights=np.zeros(3)), "weights has shape"),
        (lambda _, arrays: arrays.update(weights=np.array([print])), "damaged"),
        (lambda _, arrays: arrays["weights"].fill(np.nan), "impossible value"),
        (lambda _, arrays: arrays["state.w.live"].fill(10**6), "impossible value"),
        (lambda _, arrays: arrays["state.w.live"].fill(0), "repeats"),
        (lambda _, arrays: arrays["episode.action"].fill(3), "impossible value"),
        (lambda _, arrays: arrays["episode.observation"].fill(81), "outside"),
    ],
)
def test_an_altered_file_is_refused_and_nothing_is_imported(edit, cause, path):
    Sarsa(car()).learn(50).save(path)
    rewrite(path, edit)
    with pytest.raises(tdgym.LoadError, match=cause):
        tdgym.load(path)
    assert "this" not in sys.modules


def test_damage_is_refused_or_harmless(path):
    agent = TD(walk(), seed=0).learn(500)
    agent.save(path)
    whole, refused = path.read_bytes(), 0
    for at in range(0, len(whole), 29):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                loaded = tdgym.load(path)
            except tdgym.LoadError:
                refused += 1
            else:
                assert_same(loaded, agent)
    assert refused > 1.5 * len(whole) / 29


ODD = [None, True, -1, 0, 3, 2**31, 2**70, -0.5, 1e300, float("nan"), "", "x", [], [[1]], {}]


def places(tree):
    """Each container in some JSON, with each of its keys."""
    keys = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    for key in keys:
        yield tree, key
        yield from places(tree[key])


@pytest.mark.parametrize("name", ["Sarsa", "NStepSarsa", "LSTD", "players/CrossEntropy"])
@settings(max_examples=150)
@given(data=st.data())
@pytest.mark.slow
def test_any_edit_is_refused_or_leaves_an_agent_that_can_be_saved(name, tmp_path_factory, data):
    def edit(about, arrays):
        if data.draw(st.booleans()):
            tree, key = data.draw(st.sampled_from(list(places(about))))
            tree[key] = data.draw(st.sampled_from(ODD))
        else:
            array = arrays[key := data.draw(st.sampled_from(sorted(arrays)))]
            fills = [np.full_like(array, np.array(n).astype(array.dtype)) for n in (-1, 2**31)]
            arrays[key] = data.draw(st.sampled_from([*fills, array.ravel()[1:], array[None]]))

    path = tmp_path_factory.getbasetemp() / "edited.npz"
    shutil.copy(Path(__file__).with_name("saved_v1") / f"{name}.npz", path)
    rewrite(path, edit)
    try:
        agent = tdgym.load(path)
    except tdgym.LoadError:
        return
    agent.save(path)
    np.testing.assert_allclose(tdgym.load(path).weights, agent.weights)
    if name == "Sarsa":  # whose kernel other tests compile
        with suppress(tdgym.DivergenceError):
            agent.learn(50)


def test_foreign_files_are_named_as_such(path):
    np.savez(path, weights=np.zeros(3))
    with pytest.raises(tdgym.LoadError, match="not written by a tdgym agent"):
        tdgym.load(path)
    TD(walk()).save(path)
    with pytest.raises(tdgym.LoadError, match="holds a TD, not a Sarsa"):
        Sarsa.load(path)


def test_loading_by_name_keeps_the_environments_arguments(path):
    Sarsa(gym.make("FrozenLake-v1", 17, is_slippery=False)).save(path)
    spec = tdgym.load(path, "FrozenLake-v1").env.spec
    assert (spec.max_episode_steps, spec.kwargs["is_slippery"]) == (17, False)
    Sarsa(gym.wrappers.RecordEpisodeStatistics(gym.make("FrozenLake-v1"))).save(path)
    assert tdgym.load(path, "FrozenLake-v1").steps == 0
    for wrapper in (lambda env: gym.wrappers.ClipReward(env, 0), type("Own", (gym.Wrapper,), {})):
        Sarsa(wrapper(gym.make("FrozenLake-v1"))).save(path)
        with pytest.raises(tdgym.LoadError, match=r"wrapped as it was in training$"):
            tdgym.load(path, "FrozenLake-v1")


@pytest.mark.parametrize("env", [None, "tdgym/Backgammon-v0"])
def test_an_opponent_with_no_name_never_becomes_random_play(env, path):
    game = gym.make("tdgym/Backgammon-v0", opponent=lambda at, dice: legal_plays(at, dice)[0])
    Sarsa(game).save(path)
    with pytest.raises(tdgym.LoadError, match="its opponent"):
        tdgym.load(path, env)
    assert tdgym.load(path, game).env is game

    net = TDGammon(game, hidden=4)
    net.save(path)
    np.testing.assert_equal((loaded := tdgym.load(path, env)).weights, net.weights)
    with pytest.raises(ValueError, match="its opponent"):
        loaded.evaluate(1)


def test_someone_elses_wrapper_is_not_taken_for_ours_of_that_name(path):
    for name in ("Monitor", "TimeLimit"):
        Sarsa(type(name, (gym.Wrapper,), {"__module__": "mine"})(car())).save(path)
        with pytest.raises(tdgym.LoadError, match="wrapped as it was in training"):
            tdgym.load(path, "tdgym/MountainCar-v0")


def test_a_subclass_comes_back_as_itself_with_what_it_held(path):
    class Generous(Sarsa):
        def __init__(self, env, bonus):
            super().__init__(env, lam=0.5)
            self.bonus, self.visits = bonus, np.zeros(3)

        def observe(self, observation, reward, *rest):
            self.visits += 1
            super().observe(observation, reward + self.bonus / self.visits[0], *rest)

    agent = Generous(car(), bonus=3.0).learn(20)
    agent.save(path)
    agent.learn(20)
    for load in (tdgym.load, Sarsa.load, Generous.load):
        loaded = load(path)
        assert type(loaded) is Generous
        assert_same(loaded.learn(20), agent)
    with pytest.raises(tdgym.LoadError, match="it holds a Generous"):
        type("Other", (Sarsa,), {}).load(path)
    rewrite(path, lambda about, _: about["subclass"].update(name="Undefined"))
    with pytest.raises(tdgym.LoadError, match=r"Undefined of .*: define or import that class"):
        tdgym.load(path)


def test_what_a_subclass_held_that_a_file_cannot_is_named(path):
    class Counting(Sarsa):
        def __init__(self, env, **settings):
            super().__init__(env, **settings)
            self.seen = set()

    Counting(car()).save(path)
    with pytest.warns(UserWarning, match="cannot hold this Counting's seen"):
        assert tdgym.load(path).seen == set()


def test_an_environment_may_show_its_floats_at_the_other_width(path):
    narrow, wide = (Spaces(gym.spaces.Box(0, 1, (2,), kind)) for kind in (np.float32, np.float64))
    agent = TD(narrow, seed=0).learn(9)
    agent.save(path)
    assert_same(tdgym.load(path, wide), agent)


@pytest.mark.slow
def test_running_statistics_go_with_the_agent(path):
    def make():
        return TileCoding(gym.wrappers.NormalizeObservation(car().env), low=-3, high=3)

    agent = Sarsa(make(), seed=0).learn(60_000)
    agent.save(path)
    expected = agent.evaluate(6, max_steps=300).returns
    assert expected.max() > -300
    for one, options in [(tdgym.load(path, make()), {}), (agent, {"env": make(), "workers": 2})]:
        np.testing.assert_array_equal(one.evaluate(6, max_steps=300, **options).returns, expected)
    with pytest.raises(tdgym.LoadError, match="NormalizeObservation has mean"):
        tdgym.load(path, Sarsa(make()).learn(10).env)
