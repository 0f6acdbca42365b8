"""What every encoder must do."""

import copy
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import DQN

import tdgym
from tdgym import wrappers as w
from tdgym.agents import Sarsa
from tests.helpers import assert_same, in_python


def joined(*parts):
    return lambda env, **bounds: w.Join(env, [partial(part, **bounds) for part in parts])


ENCODERS = {
    "groups": w.StateAggregation,
    "tiles": w.TileCoding,
    "hashed": partial(w.TileCoding, hash_size=256, offsets="random"),
    "dense": partial(w.TileCoding, tiles=4, dense=True, periodic=True),
    "log": partial(w.TileCoding, edges="log", subsets=[[0]]),
    "coarse": w.CoarseCoding,
    "radial": partial(w.RadialBasis, centers=5, normalize=True),
    "polynomial": w.Polynomial,
    "fourier": partial(w.Fourier, order=3, sine=True),
    "kanerva": w.Kanerva,
    "clusters": lambda env, **_: w.Clustering(env, 8, 300),
    "rescale": w.Rescale,
    "joined": joined(w.StateAggregation, partial(w.Fourier, order=2), w.CoarseCoding),
}
pytestmark = pytest.mark.parametrize("encoder", ENCODERS.values(), ids=ENCODERS)


@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
@pytest.mark.parametrize("name", ["MountainCar-v0", "tdgym/RandomWalk-v0"])
def test_passes_the_checker_and_encodes_batches_alike(encoder, name):
    env = encoder(gym.make(name))
    check_env(env, skip_render_check=True)
    raw = [env.env.observation_space.sample() for _ in range(50)]
    singly = [env.observation(observation) for observation in raw]
    assert all(features in env.observation_space for features in singly)
    np.testing.assert_array_equal(env.encode(raw), singly)


def test_an_sb3_agent_trains_through_it(encoder):
    env = encoder(gym.make("tdgym/MountainCar-v0"))
    model = DQN("MlpPolicy", env, buffer_size=500, learning_starts=50, seed=0)
    before = model.policy.parameters_to_vector()
    model.learn(300)
    assert not np.array_equal(model.policy.parameters_to_vector(), before)
    assert env.action_space.contains(model.predict(env.reset()[0])[0])


def test_survives_copying_and_a_spec_round_trip(encoder):
    env = encoder(gym.make("tdgym/MountainCar-v0"))
    expected = env.reset(seed=1)[0]
    remade = gym.make(EnvSpec.from_json(env.spec.to_json()))
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), remade]
    del env
    for twin in twins:
        np.testing.assert_array_equal(twin.reset(seed=1)[0], expected)


def test_any_form_of_the_same_numbers_encodes_alike(encoder):
    env = encoder(gym.make("MountainCar-v0"))
    point = np.float32([-0.3, 0.02])
    frozen = point.copy()
    frozen.flags.writeable = False
    for form in (point.tolist(), point.astype(float), point.repeat(2)[::2], frozen):
        np.testing.assert_array_equal(env.observation(form), env.observation(point))


@pytest.mark.parametrize(
    ("observation", "cause"),
    [([0, np.nan], "dimension 1 .* NaN"), ([0, 0, 0], r"shape \(3,\)"), ("ab", "must be numbers")],
)
def test_a_bad_observation_is_explained(encoder, observation, cause):
    env = encoder(gym.make("MountainCar-v0"))
    with pytest.raises(ValueError, match=cause):
        env.observation(observation)
    with pytest.raises(ValueError, match=cause.replace(r"\(3,\)", r"\(1, 3\)")):
        env.encode([observation])


def test_stays_in_its_space_at_any_distance(encoder):
    env = encoder(gym.make("MountainCar-v0"))
    values = [-np.inf, -3e38, -1.2, -0.07, 0, 1e-40, 0.07, 0.6, 1e6, np.inf]
    assert all(env.observation([a, b]) in env.observation_space for a in values for b in values)


def test_stays_in_its_space_for_any_numbers(encoder):
    env = encoder(gym.make("MountainCar-v0"))
    number = st.floats(-1.25, 0.75, width=32) | st.floats(allow_nan=False, width=32)

    @settings(max_examples=50)
    @given(st.tuples(number, number))
    def check(point):
        assert env.observation(point) in env.observation_space

    check()


@pytest.mark.slow
def test_compiles_saves_and_learns_stably_by_default(encoder, tmp_path):
    compiled = Sarsa(encoder(gym.make("tdgym/MountainCar-v0", 500)), gamma=0.99, seed=0)
    python = Sarsa(in_python(encoder(gym.make("tdgym/MountainCar-v0", 500))), gamma=0.99, seed=0)
    compiled.learn(1234).save(tmp_path / "agent.npz")
    loaded = tdgym.load(tmp_path / "agent.npz")
    assert loaded.loop.compiled
    assert_same(loaded.learn(766), python.learn(2000))
    states = loaded.env.encode([[-0.5, 0], [-0.6, 0.01]])
    assert np.all(np.abs(loaded.learn(200_000).value(states) + 50) < 100)


def test_cartpole_needs_bounds(encoder):
    if encoder is not ENCODERS["clusters"]:
        with pytest.raises(ValueError, match=r"dimension 1 .* dimension 3 .* low= and high="):
            encoder(gym.make("CartPole-v1"))
    env = encoder(gym.make("CartPole-v1"), low=[None, -3, None, -3], high=[None, 3, None, 3])
    assert env.reset(seed=0)[0] in env.observation_space
