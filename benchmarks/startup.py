"""The wall-clock time of each command, with and without compiled code on disk."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.report import rounded, table

# Apart from the demo, each is given so little to do that starting is most of its time.
COMMANDS = [
    "--help",
    "list",
    "train mountain-car",
    "train random-walk",
    "train tetris --iterations 1",
    "train backgammon --episodes 100",
    "evaluate mountain-car",
    "evaluate tetris-dt10 --height 10",
    "evaluate tetris-best --height 10 --episodes 2",
    "evaluate td-gammon-best",
    "watch mountain-car --record car.gif",
    "play tetris",
    "play backgammon",
    "compare mountain-car --steps 1000 --seeds 1 --agents Sarsa,PPO",
    "sweep small.toml",
    "reproduce 10.2",
]
SWEEP = """env = "tdgym/MountainCar-v0"
encoder = "TileCoding"
agent = "Sarsa"
episodes = 10
seeds = 4
[grid]
lam = [0, 0.9]
"""
# `play` would wait for a person, so its window is closed after the first picture.
RUN = """import sys, tdgym.cli
if sys.argv[1] == "play":
    from tdgym.envs.drawing.window import Window
    Window.show = lambda window, *arguments: window.close() or []
sys.exit(tdgym.cli.main())
"""
IMPORT = "import gymnasium, time; t = time.monotonic(); import tdgym; print(time.monotonic() - t)"


def seconds(command: str, cache: str, package: Path = Path(__file__).parents[1]) -> float:
    places = {"NUMBA_CACHE_DIR": cache, "MPLCONFIGDIR": cache, "SDL_VIDEODRIVER": "dummy"}
    places["PYTHONPATH"] = str(package)
    with TemporaryDirectory() as folder:
        Path(folder, "small.toml").write_text(SWEEP)
        line, started = [sys.executable, "-c", RUN, *command.split()], time.monotonic()
        subprocess.run(line, cwd=folder, env=os.environ | places, check=True, capture_output=True)
        return time.monotonic() - started


def main() -> None:
    added = median(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9))
    print(f"`import tdgym` adds {rounded(1000 * added, 2)} ms to Gymnasium's import.\n")
    rows = []
    for command in COMMANDS:
        with TemporaryDirectory() as cache:
            rows.append([f"`{command}`", *(rounded(seconds(command, cache), 2) for _ in range(2))])
    print(table(["`tdgym`", "Cold seconds", "Warm"], rows))
