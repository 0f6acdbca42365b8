"""The package works on machines and at moments that are less than ideal."""

import shutil
import sys
import time
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

import tdgym
from tdgym.agents import LSTD, TD, Sarsa
from tdgym.wrappers import vector
from tests.helpers import car, python, start_python, walk

LEARN = """
import gymnasium as gym, tdgym.agents
agent = tdgym.agents.TD(gym.make("tdgym/RandomWalk-v0"), seed=0).learn(episodes=20)
hits = agent._trainer._compiled.kernel.owner.kernel.stats.cache_hits
print(len(hits), agent.history.returns.max())
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with nothing compiled."""
    source = Path(tdgym.__file__).parent
    return shutil.copytree(source, tmp_path / "tdgym", ignore=lambda *_: ["__pycache__"])


@pytest.mark.slow
def test_processes_share_a_cold_cache_which_is_never_stale(package):
    processes = [start_python(LEARN, package.parent) for _ in range(2)]
    first, second = sorted(process.communicate()[0].split() for process in processes)
    assert (first, second[1]) == (["0", "1.0"], "1.0")  # the later one may find the cache warm
    assert python(LEARN, package.parent) == ["1", "1.0"]
    (commands := package / "cli" / "commands.py").write_text(commands.read_text() + "EDIT = 1\n")
    assert python(LEARN, package.parent) == ["1", "1.0"]
    rules = package / "envs" / "random_walk.py"
    rules.write_text(rules.read_text().replace("return 1.0, True", "return 70.0, True"))
    assert python(LEARN, package.parent) == ["0", "70.0"]
    weights = package / "agents" / "values" / "weights.py"
    weights.write_text(weights.read_text().replace("NEGLIGIBLE = 1e-12", "NEGLIGIBLE = 1e-13"))
    assert python(LEARN, package.parent) == ["0", "70.0"]


def test_with_nowhere_to_write_and_no_display(package):
    (blocked := package / "jit" / "__pycache__").touch()  # a file, which stops even the superuser
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    no_screen = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])
    code = """
import gymnasium as gym, tdgym.wrappers
env = tdgym.wrappers.StateAggregation(gym.make("tdgym/RandomWalk-v0", render_mode="rgb_array"))
print(env.reset()[0], len(env.render()), env._encode_one.owner.kernel.stats.cache_path)
"""
    assert python(code, package.parent, **nowhere, **no_screen) == ["4", "540", "None"]


SAVER = """
import gymnasium as gym, tdgym.agents
agent = tdgym.agents.TD(gym.make("tdgym/RandomWalk-v0", n_states=10**6), initial_weights=1)
"""


@pytest.fixture
def earlier(tmp_path):
    TD(gym.make("tdgym/RandomWalk-v0"), initial_weights=1).save(tmp_path / "agent.npz")
    return tmp_path / "agent.npz"


def test_being_killed_during_a_save_leaves_a_whole_file(earlier):
    with start_python(SAVER + "while True: agent.save('agent.npz')", earlier.parent) as process:
        while process.poll() is None and not any(earlier.parent.glob(".*.tmp")):
            time.sleep(0.0005)
        assert process.poll() is None
        process.kill()
    assert tdgym.load(earlier).weights.min() == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it has no limit on the size of files")
def test_a_full_disk_leaves_the_earlier_file(earlier):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))
try: agent.save("agent.npz")
except OSError: print("full")
"""
    before = earlier.read_bytes()
    assert python(SAVER + code, earlier.parent) == ["full"]
    assert [path.read_bytes() for path in earlier.parent.iterdir()] == [before]


def test_a_command_does_not_wait_for_what_it_does_not_use():
    loaded = python("import sys, tdgym.cli; tdgym.cli.main(['list']); print(*sys.modules)")
    assert "numba" in loaded
    assert not {"scipy.stats", "scipy.optimize", "pygame", "torch"} & set(loaded)


def test_neither_importing_nor_help_loads_anything_slow():
    loaded = python("import sys, tdgym.cli; tdgym.cli.main(['--help']); print(*sys.modules)")
    assert {"gymnasium", "reproduce"} < set(loaded)
    assert not {"numba", "pygame", "matplotlib", "torch"} & set(loaded)


GAMES = """
import tdgym
result = tdgym.pretrained("tetris-dt10", height=6).evaluate(3, max_steps=60)
print(result.returns, result.lengths)
"""


@pytest.mark.parametrize("variable", [{"NUMBA_CPU_NAME": "generic"}, {"NUMBA_DISABLE_JIT": "1"}])
@pytest.mark.slow
def test_a_plain_cpu_and_plain_python_play_the_same_games(variable, capsys):
    exec(GAMES)
    assert python(GAMES, **variable) == capsys.readouterr().out.split()


SHIFTS = """
import numpy as np
from tdgym import jit

def shift(rows):
    jit.store(rows, 0, 0, jit.load(rows, 0, 0) << jit.load(rows, 1, 0))

rows = np.int32([range(1, 17), [*range(-2, 4), *range(25, 35)]])
jit.bind(shift, rows)()
print(*rows[0])
"""


@pytest.mark.skipif(not get_host_cpu_features().get("avx2"), reason="this CPU has no AVX2")
@pytest.mark.slow
def test_avx2_has_the_same_shifts_and_games(capsys):
    exec(GAMES)
    shifted = np.int32(range(1, 17)) << np.int32([*range(-2, 4), *range(25, 35)])
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}
    assert python(GAMES + SHIFTS, **avx2) == [*capsys.readouterr().out.split(), *map(str, shifted)]


ENCODE = """
import gymnasium as gym, tdgym.wrappers
env = tdgym.wrappers.StateAggregation(gym.make("tdgym/RandomWalk-v0"))
print(env.reset()[0], len(env._encode_one.owner.kernel.stats.cache_hits))
"""


@pytest.mark.slow
def test_a_damaged_or_unwritable_cache_costs_only_compiling(tmp_path):
    def flip(file):
        data = file.read_bytes()
        at = data.find(b"\x7fELF") + 600 if file.suffix == ".nbc" else None
        return at and file.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])

    def block(file):
        file.unlink(), file.mkdir()

    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    python(ENCODE, **cache)
    for damage, mended in [(lambda file: file.write_bytes(b""), "1"), (flip, "1"), (block, "0")]:
        for file in list(tmp_path.rglob("*.nb?")):
            damage(file)
        assert [python(ENCODE, **cache) for _ in range(2)] == [["4", "0"], ["4", mended]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Sarsa(car(), seed=0),
        lambda: Sarsa(vector.Fourier(gym.make_vec("tdgym/MountainCar-v0", 2)), seed=0),
        lambda: Sarsa(gym.make("Taxi-v4"), seed=0),
        lambda: LSTD(walk(), policy=[1.0], seed=0),
        lambda: tdgym.pretrained("tetris-dt10", height=6),
    ],
)
@pytest.mark.slow
def test_arrays_may_arrive_read_only(make, tmp_path):
    def work(agent):
        if hasattr(agent, "learn"):
            agent.learn(100).weights = agent.weights / 2
        return agent.evaluate(2, max_steps=50).returns, agent.weights

    work(agent := make())
    joblib.dump(agent, tmp_path / "agent")
    np.testing.assert_equal(work(joblib.load(tmp_path / "agent", mmap_mode="r")), work(agent))


def test_a_window_outlives_the_closing_of_another_environment():
    code = """
import gc, gymnasium as gym, tdgym
ours, idle = (gym.make("tdgym/MountainCar-v0", render_mode="human") for _ in range(2))
ours.reset(), idle.reset()
for closes in True, False:
    pole = gym.make("CartPole-v1", render_mode="rgb_array")
    pole.reset(), pole.render(), closes and pole.close()
ours.step(1)
del idle
gc.collect()
print(ours.step(1)[1], ours.unwrapped.window.is_open)
"""
    assert python(code, SDL_AUDIODRIVER="dummy")[-2:] == ["-1.0", "True"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_with_no_screen_a_window_names_what_to_use(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    with pytest.warns(UserWarning, match="no screen.*rgb_array"):
        gym.make("tdgym/MountainCar-v0", render_mode="human").reset()


def test_plain_pygame_is_named_with_its_cure(tmp_path):
    (tmp_path / "pygame.py").touch()
    code = """
import gymnasium as gym, tdgym
env = gym.make("tdgym/MountainCar-v0", render_mode="rgb_array")
try: env.reset(), env.render()
except ImportError as error: print(error)
"""
    assert " ".join(python(code, tmp_path)).endswith("pip install pygame-ce")
