from typing import NamedTuple

import numba
import numpy as np
import pytest

from tdgym import jit
from tdgym.agents import Sarsa
from tests.helpers import car, python


class Count(jit.Variables):
    total: float


@jit.trusted
class Adder(NamedTuple):
    values: np.ndarray
    count: Count
    alias: Count
    scale: float
    times: int

    def add(self, extra):
        for i in range(self.times):
            self.count.total += self.scale * self.values[i, 1]
            self.alias.total += extra
            self.values[i, 0] = self.count.total

    def allocate(self):
        return np.zeros(self.times).sum()


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_kernel_does_what_python_does(exclusive):
    def make():
        count = Count(total=1)
        return Adder(jit.small(np.arange(6.0).reshape(3, 2)), count, count, 0.5, jit.Static(3))

    compiled, plain = make(), make()
    jit.bind(Adder.add, compiled, 0.0, exclusive=exclusive)(10.0)
    plain.add(10.0)
    assert compiled.count.total == plain.count.total == 35.5
    np.testing.assert_array_equal(compiled.values, plain.values)


def bit_facts(rows):
    jit.store(rows, 1, 0, jit.bit_length(jit.load(rows, 0, 0)))
    jit.store(rows, 2, 0, jit.smear(jit.load(rows, 0, 0)))


def test_lanes_find_the_top_bit_of_any_word():
    """Some CPUs go by way of floats, which round where many bits are set."""
    rows = np.zeros((3, jit.LANES), np.int32)
    kernel, unsigned = jit.bind(bit_facts, rows), rows.view(np.uint32)
    for top in range(33):
        unsigned[0] = words = [max(2**top - n, 0) % 2**32 for n in (*range(15), 2**top // 2 - 1)]
        kernel()
        assert unsigned[1].tolist() == [word.bit_length() for word in words]
        assert unsigned[2].tolist() == [2 ** word.bit_length() - 1 for word in words]


def test_kernels_count_no_references():
    """`_nrt` is private to Numba. If it stopped working, allocation would be allowed again."""
    with pytest.raises(numba.core.errors.NumbaError, match="zeros"):
        jit.bind(Adder.allocate, Adder(np.zeros((1, 2)), Count(), Count(), 1.0, 1))


def test_the_same_code_runs_without_the_compiler():
    code = """
import gymnasium as gym, tdgym.agents, tdgym.wrappers
env = tdgym.wrappers.TileCoding(gym.make("tdgym/MountainCar-v0"))
print(tdgym.agents.Sarsa(env, seed=0).learn(300).weights.sum())
"""
    expected = Sarsa(car(), seed=0).learn(300).weights.sum()
    assert float(python(code, NUMBA_DISABLE_JIT="1")[0]) == expected


def test_numbas_bounds_check_covers_lanes():
    code = """
import numpy as np
from tdgym import jit
def clear(rows, first): jit.store(rows, 0, first, jit.spread(0))
kernel = jit.bind(clear, np.ones((2, 20), np.int32), 0)
for first in (4, 5):
    try: print(kernel(first))
    except IndexError: print("refused")
"""
    assert python(code, NUMBA_BOUNDSCHECK="1") == ["None", "refused"]
