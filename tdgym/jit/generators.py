"""NumPy's generators, as compiled code draws from them."""

import ctypes
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import (
    lower_builtin,
    overload_method,
    register_model,
    type_callable,
)
from numba.np.random.generator_core import next_uint32
from numba.np.random.random_methods import bounded_lemire_uint64, buffered_bounded_lemire_uint32

from tdgym.jit.structs import OPTIONS, inline


class Generators:
    """Many NumPy generators, which compiled code reaches through `generator` at no cost.

    Each must be given a `seed`, if only None, before a kernel draws from it.
    """

    def __init__(self, count: int) -> None:
        self.addresses = np.zeros(count, np.intp)
        self._all: list[Any] = [None] * count

    def seed(self, i: int, seed: int | np.random.Generator | None) -> None:
        self._all[i] = np.random.default_rng(seed)
        self.addresses[i] = _capsule_address(self._all[i].bit_generator.capsule, b"BitGenerator")

    def __getitem__(self, i: int) -> Any:
        return self._all[i]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, addresses=np.zeros(len(state["_all"]), np.intp))
        for i, rng in enumerate(self._all):
            if rng is not None:
                self.seed(i, rng)


_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def generator(generators: Generators, i: int) -> Any:
    return generators[i]


class _GeneratorType(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """Numba's, with the single draws that it lacks, or would allocate for."""


_GENERATOR = _GeneratorType("generator")
register_model(_GeneratorType)(type(default_manager[numba.typeof(np.random.default_rng(0))]))
type_callable(generator)(lambda context: lambda generators, i: _GENERATOR)


@lower_builtin(generator, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _generator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a Generator from NumPy's `bitgen_t`: a state, and the functions that draw from it."""
    addresses = context.make_array(signature.args[0])(context, builder, values[0]).data
    bitgen = builder.inttoptr(builder.load(builder.gep(addresses, values[1:])), addresses.type)
    bits = context.make_helper(builder, types.NumPyRandomBitGeneratorType("bit_generator"))
    for i, name in enumerate(
        ["state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"]
    ):
        setattr(bits, name, builder.load(cgutils.gep(builder, bitgen, i)))
    rng = context.make_helper(builder, _GENERATOR)
    rng.bit_generator = bits._getvalue()
    return rng._getvalue()


@inline
def _below(rng: Any, n: int) -> int:
    """A whole number from 0 to n - 1, from the same bits as NumPy takes."""
    if n <= 1:
        if n < 1:
            raise ValueError("there is nothing to draw from: low >= high")
        return 0
    if n < 2**32:
        return int(np.int64(buffered_bounded_lemire_uint32(rng.bit_generator, n - 1)))
    if n == 2**32:
        return int(np.int64(next_uint32(rng.bit_generator)))
    return int(np.int64(bounded_lemire_uint64(rng.bit_generator, n - 1)))


@inline
def _by_chances(rng: Any, n: int, p: Any) -> int:
    total, lowest = 0.0, 0.0
    for chance in p:
        total, lowest = total + chance, min(lowest, chance)
    if len(p) != n or lowest < 0 or not abs(total - 1) < 1.5e-8:
        raise ValueError("p must have a probability for each choice, and sum to 1")
    draw, so_far = rng.random(), 0.0
    for i in range(n):
        so_far += p[i]
        if draw < so_far / total:
            return i
    return n - 1


def _is_absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@overload_method(_GeneratorType, "integers", jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    if _is_absent(high):
        return lambda rng, low, high=None: _below(rng, int(low))
    return lambda rng, low, high=None: int(low) + _below(rng, int(high) - int(low))


@overload_method(_GeneratorType, "choice", jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choice(rng: Any, a: Any, size: Any = None, p: Any = None) -> Any:
    if not _is_absent(size):
        return None
    if isinstance(a, types.Integer):
        if _is_absent(p):
            return lambda rng, a, size=None, p=None: _below(rng, a)
        return lambda rng, a, size=None, p=None: _by_chances(rng, a, p)
    if _is_absent(p):
        return lambda rng, a, size=None, p=None: a[_below(rng, len(a))]
    return lambda rng, a, size=None, p=None: a[_by_chances(rng, len(a), p)]
