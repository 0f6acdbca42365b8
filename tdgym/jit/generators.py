"""NumPy's generators, as compiled code draws from them."""

import ctypes
import sys
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import (
    intrinsic,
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


_PCG64_FACTOR = 0x2360ED051FC65DA44385DF649FCCF645


def _pcg64_next_double() -> int:
    """The address of that function of NumPy's, if its state is laid out as below. Otherwise 0."""
    bits = np.random.PCG64(0)
    interface, wanted = bits.ctypes, bits.state["state"]
    words = ctypes.string_at(ctypes.c_void_p.from_address(interface.state_address).value or 0, 32)
    found = [int.from_bytes(half, sys.byteorder) for half in (words[:16], words[16:])]
    address = ctypes.cast(interface.next_double, ctypes.c_void_p).value or 0
    return address if found == [wanted["state"], wanted["inc"]] else 0


_PCG64 = ctypes.c_void_p(_pcg64_next_double())
binding.add_symbol("tdgym_pcg64", ctypes.addressof(_PCG64))


@intrinsic  # type: ignore[untyped-decorator]
def _next_double(typing_context: Any, bits_type: Any) -> Any:
    """NumPy's default generator written out, since a call would empty the loop's registers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = context.make_helper(builder, bits_type, values[0])
        word = ir.IntType(64)
        wide = ir.IntType(128)
        known = builder.module.globals.get("tdgym_pcg64")
        known = known or ir.GlobalVariable(builder.module, word, "tdgym_pcg64")
        result = cgutils.alloca_once(builder, ir.DoubleType())
        is_pcg64 = builder.icmp_unsigned("==", bits.fnptr_next_double, builder.load(known))
        with builder.if_else(is_pcg64, likely=True) as (usual, other):
            with usual:
                place = builder.load(builder.inttoptr(bits.state, wide.as_pointer().as_pointer()))
                state, increment = (
                    builder.load(cgutils.gep(builder, place, i), align=8) for i in (0, 1)
                )
                state = builder.add(builder.mul(state, wide(_PCG64_FACTOR)), increment)
                builder.store(state, place, align=8)
                high = builder.trunc(builder.lshr(state, wide(64)), word)
                mixed = builder.xor(high, builder.trunc(state, word))
                turn = builder.lshr(high, word(58))
                rotate = builder.module.declare_intrinsic(
                    "llvm.fshr", [word], ir.FunctionType(word, [word] * 3)
                )
                top = builder.lshr(builder.call(rotate, [mixed, mixed, turn]), word(11))
                builder.store(
                    builder.fmul(builder.sitofp(top, ir.DoubleType()), ir.DoubleType()(2.0**-53)),
                    result,
                )
            with other:
                function = ir.FunctionType(ir.DoubleType(), [word]).as_pointer()
                builder.store(
                    builder.call(builder.inttoptr(bits.fnptr_next_double, function), [bits.state]),
                    result,
                )
        return builder.load(result)

    return types.float64(bits_type), emit


@overload_method(_GeneratorType, "random", jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _random(rng: Any) -> Any:
    return lambda rng: _next_double(rng.bit_generator)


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
