import os
import signal

from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = "1"  # the tests already run in parallel
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to Ctrl-C

settings.register_profile("seeded", deadline=None, derandomize=True, database=None)
settings.load_profile("seeded")
