"""All of tdgym's Numba machinery.

The rest of the package writes ordinary Python in three forms:

- `@inline` functions, and `@struct` NamedTuples with methods. Both run as plain Python when
  Python calls them, and are compiled into any kernel that calls them. They must not allocate,
  and they return only numbers or tuples of them.
- `Variables`, for the scalars that compiled code changes, since a NamedTuple cannot change.
- `bind(function, owner, ...)`, which compiles a kernel and gives a cheap way to call it.

`Lanes` are sixteen numbers side by side: a NumPy array in Python, and a SIMD register compiled.

Compiled code checks no bounds: validate before calling it.
"""

import ctypes
import functools
import hashlib
import inspect
import itertools
import math
import operator
import pickle
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import caching, cgutils
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload_method,
    register_jitable,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

# Reference counts (`_nrt`) would cost more than the learning itself, and so would the test for a
# zero divisor that Python's error model makes.
_OPTIONS = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call a function."""
    if function not in _FUNCTIONS:
        _FUNCTIONS.add(function)
        register_jitable(**_OPTIONS)(function)
    return function


def apart[F: Callable[..., Any]](method: F) -> F:
    """Compile a long method of a struct once, rather than into each place that calls it."""
    vars(method)["options"] = _OPTIONS | {"forceinline": False}
    return method


def struct[C: type](cls: C) -> C:
    """Let compiled code call the methods of a NamedTuple that it receives through `bind`."""
    # Numba keeps methods by type, and has one type for all NamedTuples. Without a type of its
    # own, a struct's methods would hide the fields of that name in everyone else's tuples.
    # The type must be true even with no fields, or Numba would leave `self` out of calls.
    numba_type = type(cls.__name__, (types.NamedTuple,), {"__bool__": lambda self: True})
    _STRUCTS[cls] = numba_type
    cls.__reduce__ = lambda self: (_revived, (cls, *self))  # type: ignore[assignment,method-assign,misc]
    register_model(numba_type)(models.TupleModel)
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            options = vars(method).get("options", _OPTIONS)
            overload_method(numba_type, name, jit_options=options, strict=False)(_choose(method))
    return cls


def _choose[F: Callable[..., Any]](method: F) -> Callable[..., F]:
    return functools.wraps(method)(lambda *arguments: method)


_FUNCTIONS: set[Callable[..., Any]] = set()
_STRUCTS: dict[type, type] = {}


class Static(int):
    """A count that is compiled in, so that loops over it unroll. Each value compiles anew."""


class Variables:
    """Named scalars, all zero at first, that Python and compiled code both read and write.

    A subclass declares them as annotations: `steps: int`, `alpha: float`.
    """

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        cls.dtype = np.dtype(list(inspect.get_annotations(cls).items()), align=True)
        for name in cls.dtype.names or ():
            setattr(cls, name, _variable(name))

    def __init__(self, **values: float) -> None:
        self.memory = np.zeros((), self.dtype)
        for name, value in values.items():
            self.memory[name] = value

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.memory = _writable(state["memory"])


def _variable(name: str) -> property:
    return property(
        lambda self: self.memory[name].item(),
        lambda self, value: self.memory.__setitem__(name, value),
    )


class Small(np.ndarray[Any, Any]):
    """An array whose shape is compiled in, so that a long loop can keep it in registers."""


def small(array: NDArray[Any]) -> NDArray[Any]:
    """Mark a working array as `Small`, if it is."""
    return array.view(Small) if array.size <= 32 else array


class Shaped(np.ndarray[Any, Any]):
    """An array whose shape is compiled in, so that its rows lie at known distances."""

    def __deepcopy__(self, memo: Any) -> Any:
        twin = aligned(self.shape, self.dtype)
        twin[...] = self
        return twin


def shaped(array: NDArray[Any]) -> NDArray[Any]:
    return array.view(Shaped)


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """A `Shaped` array of zeros that starts on a cache line, as lanes load fastest from."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return shaped(memory[start : start + size].view(dtype).reshape(shape))


class Scratch(np.ndarray[Any, Any]):
    """A working array that lasts for one call of a kernel, on its stack or in registers."""


def scratch(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """A `Scratch` array. Threads can share it, and each kernel must write before it reads."""
    return np.zeros(shape, dtype).view(Scratch)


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


_GENERATOR = numba.typeof(np.random.default_rng(0))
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


def bind[R](
    function: Callable[..., R],
    owner: Any,
    *examples: Any,
    nogil: bool = False,
    exclusive: bool = False,
) -> Callable[..., R]:
    """Compile `function(owner, *arguments)` and return it as a function of the arguments.

    Numba takes a microsecond or more to unpack a NamedTuple of arrays on each call. So the
    addresses in `owner` are written down once, and the kernel rebuilds it from them.

    Args:
        function: An `@inline` function or a method of a `@struct`.
        owner: Nested NamedTuples of contiguous arrays, `Variables`, numbers and `@inline`
            functions. The result keeps it alive, and must not be copied or pickled: bind the copy
            of the owner instead.
        examples: One value of each further argument's type.
        nogil: Let other threads run meanwhile, at a small cost for each call.
        exclusive: Work on copies of the `Variables` and `Small` arrays, and write them back at the
            end. The compiler then knows that nothing else changes them, which speeds up a long
            loop. No other thread may write to them meanwhile.
    """
    if numba.config.DISABLE_JIT:
        bound = functools.partial(np.errstate(over="ignore")(function), owner)
    else:
        words: list[int] = []
        layout = _flatten(owner, words, [], exclusive)
        kernel = _compile(function, layout, tuple(map(numba.typeof, examples)), nogil)
        table = np.array(words, np.int64)
        bound, owner = functools.partial(kernel, table.ctypes.data), (owner, table)
    vars(bound)["owner"] = owner
    return bound


def joined(kernels: list[Callable[..., Any]]) -> Callable[..., Any]:
    """One kernel that calls some in turn, and says whether any returned True."""
    if len(kernels) == 1:
        return kernels[0]
    bound = functools.partial(lambda *arguments: any([one(*arguments) for one in kernels]))  # noqa: C419
    vars(bound)["owner"] = kernels
    return bound


def arrays_in(owner: Any) -> Iterator[NDArray[Any]]:
    """All the memory that a kernel bound to an owner can change."""
    if isinstance(owner, tuple):
        yield from {id(array): array for field in owner for array in arrays_in(field)}.values()
    elif isinstance(owner, Variables | np.ndarray):
        yield owner.memory if isinstance(owner, Variables) else owner


class Portable:
    """Lets an object that holds kernels, or their arrays, be copied and pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return without_kernels(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _writable(value) for name, value in state.items()})


def _revived(cls: type, *fields: Any) -> Any:
    return cls(*map(_writable, fields))


def _writable(value: Any) -> Any:
    """joblib and Dask hand large arrays over read-only. All who share one get the same copy."""
    if not isinstance(value, np.ndarray) or value.flags.writeable:
        return value
    if id(value) not in _COPIES:
        _COPIES[id(value)] = np.array(value)
        weakref.finalize(value, _COPIES.pop, id(value))
    return _COPIES[id(value)]


_COPIES: dict[int, NDArray[Any]] = {}


def without_kernels(attributes: dict[str, Any]) -> dict[str, Any]:
    """An object's attributes less what `bind` returned, which points into the original."""
    return {name: value for name, value in attributes.items() if not _is_kernel(value)}


def _is_kernel(value: Any) -> bool:
    return isinstance(value, functools.partial) and "owner" in vars(value)


@dataclass(frozen=True)
class _Block:
    """The layout of an array or of `Variables`."""

    type: Any
    copy: int | None = None  # which copy on the stack stands in for it, if any
    shape: tuple[int, ...] = ()
    nbytes: int = 0
    kept: bool = True  # whether that copy comes from the original, and goes back to it


@dataclass(frozen=True, repr=False)
class _Callee:
    """The layout of a function, which is compiled in."""

    function: Callable[..., Any]

    def __repr__(self) -> str:
        return f"{self.function.__module__}.{self.function.__qualname__}"


def _flatten(value: Any, words: list[int], copied: list[int], exclusive: bool) -> Any:
    """Append the machine words of a value, and return the layout needed to read them back."""
    if isinstance(value, tuple):
        return (type(value), *(_flatten(field, words, copied, exclusive) for field in value))
    if inspect.isfunction(value):
        return _Callee(inline(value))
    if isinstance(value, Generators):
        value = value.addresses
    if isinstance(value, Static):
        return int(value)
    if isinstance(value, float):
        words.append(np.float64(value).view(np.int64).item())
        return types.float64
    if not isinstance(value, Variables | np.ndarray):
        words.append(int(value))
        return types.int64

    array = value.memory if isinstance(value, Variables) else value
    if not array.flags.carray:
        raise ValueError("compiled code needs contiguous, writable arrays")
    kind = _element_type(array.dtype)
    kind = kind if isinstance(value, Variables) else types.Array(kind, array.ndim, "C")
    words.append(address := array.ctypes.data)
    kept = not isinstance(value, Scratch)
    if not kept or (exclusive and isinstance(value, Variables | Small)):
        copied.append(address)
        return _Block(kind, copied.index(address), array.shape, array.nbytes, kept)
    if isinstance(value, Shaped):
        return _Block(kind, shape=array.shape)
    words += array.shape
    return _Block(kind)


_element_type = functools.cache(numba.from_dtype)


def _type_of(layout: Any) -> Any:
    if isinstance(layout, tuple):
        cls, *fields = layout
        return _STRUCTS.get(cls, types.NamedTuple)([_type_of(field) for field in fields], cls)
    if isinstance(layout, _Block):
        return layout.type
    if isinstance(layout, _Callee):
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(layout.function)
    return types.literal(layout) if isinstance(layout, int) else layout


def _array(context: Any, builder: Any, kind: Any, memory: Any, shape: list[Any]) -> Any:
    """Emit a contiguous array over some memory."""
    itemsize = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = list(itertools.accumulate(shape[:0:-1], builder.mul, initial=itemsize))[::-1]
    array = context.make_array(kind)(context, builder)
    populate_array(array, builder.bitcast(memory, array.data.type), shape, strides, itemsize, None)
    return array._getvalue()


class _Unpacker:
    """Emits the code that undoes `_flatten`."""

    def __init__(self, context: Any, builder: Any, words: Any) -> None:
        self.context, self.builder = context, builder
        self.words = (builder.load(cgutils.gep(builder, words, i)) for i in itertools.count())
        self.stacks: dict[int, Any] = {}
        self.copies: list[tuple[Any, Any]] = []

    def value(self, layout: Any) -> Any:
        context, builder = self.context, self.builder
        if isinstance(layout, tuple):
            fields = [self.value(field) for field in layout[1:]]
            return context.make_tuple(builder, _type_of(layout), fields)
        if isinstance(layout, int):
            return cgutils.intp_t(layout)
        if isinstance(layout, _Callee):
            return context.get_dummy_value()
        if not isinstance(layout, _Block):
            return builder.bitcast(next(self.words), context.get_value_type(layout))

        memory = self.memory(layout)
        if isinstance(layout.type, types.Record):
            return builder.bitcast(memory, context.get_value_type(layout.type))
        shape = list(map(cgutils.intp_t, layout.shape))
        shape = shape or [next(self.words) for _ in range(layout.type.ndim)]
        return _array(context, builder, layout.type, memory, shape)

    def memory(self, block: _Block) -> Any:
        contents = ir.ArrayType(ir.IntType(8), block.nbytes)
        home = self.builder.inttoptr(next(self.words), contents.as_pointer())
        if block.copy is None:
            return home
        if block.copy not in self.stacks:
            with self.builder.goto_entry_block():
                stack = self.stacks[block.copy] = self.builder.alloca(contents)
            stack.align = 64
            if block.kept:
                cgutils.raw_memcpy(self.builder, stack, home, cgutils.intp_t(block.nbytes), 1)
                self.copies.append((stack, home))
        return self.stacks[block.copy]

    def write_back(self) -> None:
        for stack, home in self.copies:
            cgutils.raw_memcpy(
                self.builder, home, stack, cgutils.intp_t(stack.type.pointee.count), 1
            )


@functools.cache
def _compile(
    function: Callable[..., Any], layout: Any, arguments: tuple[Any, ...], nogil: bool
) -> Any:
    unpackers: list[_Unpacker] = []

    def unpack(typing_context: Any, words: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            data = builder.inttoptr(values[0], ir.IntType(64).as_pointer())
            unpackers.append(_Unpacker(context, builder, data))
            return unpackers[-1].value(layout)

        return _type_of(layout)(words), emit

    def finish(typing_context: Any, result: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            unpackers.pop().write_back()
            return values[0]

        return result(result), emit

    # The entry is written out because `*args` would double the cost of a call, and a closure
    # would never be found in the cache again.
    names = "".join(f", a{i}" for i in range(len(arguments)))
    source = f"def entry(words{names}): return finish(function(unpack(words){names}))"
    scope = {"__name__": __name__, "function": inline(function), "unpack": intrinsic(unpack)}
    scope["finish"] = intrinsic(finish)
    exec(compile(source, __file__, "exec"), scope)
    entry: Any = scope["entry"]

    # Numba checks only the entry's own file for changes, and two processes can mix up the
    # signatures that share a cache file. So the name holds both the sources and the signature.
    options = nogil, numba.config.BOUNDSCHECK
    identity = repr((function.__module__, function.__qualname__, layout, arguments, options))
    entry.__qualname__ = f"{function.__name__}_{_sources_digest()}_{_digest(identity.encode())}"
    counted = any(isinstance(kind, types.NumPyRandomGeneratorType) for kind in arguments)
    kernel = numba.njit(nogil=nogil, no_cfunc_wrapper=True, _nrt=counted)(entry)
    if all(module.partition(".")[0] == "tdgym" for module in _modules(function, layout)):
        with suppress(RuntimeError):  # no writable folder: compile each time
            kernel._cache = _Cache(entry)
    kernel.compile((types.int64, *arguments))
    kernel.disable_compile()
    if kernel.stats.cache_path and kernel.stats.cache_misses:
        _prune(Path(kernel.stats.cache_path))
    return kernel


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Whatever is wrong with the files, or with their folder, costs only the compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # damage can surface as almost any
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Keeps a digest with the machine code, which would run even if it were damaged."""

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        packed = self._dump(data)
        super()._save_data(name, (_digest(packed), packed))

    def _load_data(self, name: str) -> Any:
        digest, packed = super()._load_data(name)
        return pickle.loads(packed) if digest == _digest(packed) else None


def _modules(*parts: Any) -> Iterator[str]:
    """Where a kernel's code comes from. Edits to a user's own code would escape the cache key."""
    for part in parts:
        if isinstance(part, tuple):
            yield from _modules(*part)
        elif isinstance(part, _Callee):
            yield part.function.__module__
        elif inspect.isfunction(part) or inspect.isclass(part):
            yield part.__module__


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@functools.cache
def _sources_digest() -> str:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return _digest(b"\0".join(path.read_bytes() for path in files))


def _prune(folder: Path) -> None:
    """Delete the kernels that were compiled from other versions of the sources."""
    for path in folder.glob("jit.*.nb[ic]"):
        if _sources_digest() not in path.name:
            with suppress(OSError):
                path.unlink()


# Lanes. They hold booleans, int32 or floats, take Python's operators, and mix with scalars.
# float32 is for estimates: its products may be added unrounded, where the CPU can.
# Loops over plain arrays would not do: the compiler keeps none of them in registers.

LANES = 16
type Lanes = Any


def load(array: NDArray[Any], row: int, first: int) -> Lanes:
    """array[row, first : first + LANES]"""
    lanes = np.asarray(array[row, first : first + LANES])
    return lanes.astype(array.dtype if array.dtype.kind == "f" else np.int32)


def store(array: NDArray[Any], row: int, first: int, lanes: Lanes) -> None:
    """array[row, first : first + LANES] = lanes"""
    array[row, first : first + LANES] = lanes


def registers(rows: int) -> NDArray[np.float32]:
    """Room for a `Static` number of lanes of float32, until the calling function returns."""
    return np.zeros((rows, LANES), np.float32)


def spread(number: int) -> Lanes:
    """The same whole number in every lane."""
    return np.full(LANES, number, np.int32)


def where(condition: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(condition, yes, no)


def maximum(one: Lanes, other: Lanes) -> Lanes:
    return np.maximum(one, other)


def minimum(one: Lanes, other: Lanes) -> Lanes:
    return np.minimum(one, other)


def count_ones(bits: Any) -> Any:
    """The number of bits that are set, in each lane or in one unsigned number."""
    if np.ndim(bits):
        return np.bitwise_count(bits.astype(np.uint32)).astype(np.int32)
    return np.uint64(int(bits).bit_count())


def bit_length(bits: Any) -> Any:
    """The place of the highest bit that is set, counting from 1, or else 0."""
    return np.frexp(bits.astype(np.uint32))[1] if np.ndim(bits) else int(bits).bit_length()


def reverse_bits(bits: int) -> int:
    """The low 32 bits of one number, in the opposite order."""
    return int(f"{bits & 0xFFFFFFFF:032b}"[::-1], 2)


def smear(bits: Lanes) -> Lanes:
    """The highest bit that is set, and all the bits below it."""
    return (1 << bit_length(bits)) - 1


def greatest(lanes: Lanes) -> Any:
    """The greatest of some floats, none of which is NaN."""
    return lanes.max()


def total(lanes: Lanes) -> Any:
    """The sum, in any order."""
    return lanes.sum()


def which(condition: Lanes) -> int:
    """A bit for each lane where the condition holds, and so 0 if it holds nowhere."""
    return int(np.sum(condition << np.arange(LANES)))


def lowest_one(bits: int) -> int:
    """The place of the lowest bit that is set, counting from 0."""
    return (int(bits) & -int(bits)).bit_length() - 1


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, rank: int, element: Any) -> None:
        self.rank, self.vector = rank, ir.VectorType(element, LANES)
        super().__init__(f"lanes({element})")

    def unify(self, context: Any, other: Any) -> Any:
        return _widest(self, other)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if _widest(self, other) == self else None


_ELEMENTS = ir.IntType(1), ir.IntType(32), ir.FloatType(), ir.DoubleType()
_KINDS = _BOOLS, _INTS, _SINGLES, _DOUBLES = [_LanesType(*pair) for pair in enumerate(_ELEMENTS)]
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _kind(numba_type: Any) -> Any:
    """The lanes that hold a type, if any do."""
    if isinstance(numba_type, types.Integer):
        return _INTS
    scalars = {types.boolean: _BOOLS, types.float32: _SINGLES, types.float64: _DOUBLES}
    return numba_type if numba_type in _KINDS else scalars.get(types.unliteral(numba_type))


def _widest(*operands: Any) -> Any:
    """The lanes that some operands meet in, or None if lanes have no part in it."""
    kinds = [_kind(operand) for operand in operands]
    if None in kinds or not any(isinstance(operand, _LanesType) for operand in operands):
        return None
    return max(kinds, key=lambda kind: kind.rank)


def _convert(builder: Any, value: Any, target: Any) -> Any:
    """Convert an LLVM number, or a vector of them, to the elements of `target`."""
    source, wanted = (getattr(kind, "element", kind) for kind in (value.type, target))
    if source == wanted:
        return value
    if not isinstance(source, ir.IntType):
        return (builder.fpext if wanted == ir.DoubleType() else builder.fptrunc)(value, target)
    if not isinstance(wanted, ir.IntType):
        return (builder.uitofp if source.width == 1 else builder.sitofp)(value, target)
    widen = builder.zext if source.width == 1 else builder.sext
    return (widen if source.width < wanted.width else builder.trunc)(value, target)


def _as_lanes(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return _convert(builder, value, vector)
    number, zero = _convert(builder, value, vector.element), ir.IntType(32)(0)
    first = builder.insert_element(vector(None), number, zero)
    return builder.shuffle_vector(first, first, _INTS.vector(None))


for _source in (types.Boolean, types.Number, _LanesType):
    lower_cast(_source, _LanesType)(
        lambda context, builder, source, kind, value: _as_lanes(builder, value, kind.vector)
    )


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _define(function: Any, typer: Any, emit: Any, *patterns: tuple[Any, ...]) -> None:
    """Teach Numba a function: its result's type, and its code as emit(builder, *values)."""
    type_callable(function)(lambda context: typer)
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lambda context, b, signature, values: emit(b, *values))


def _meet(builder: Any, least: Any, *values: Any) -> list[Any]:
    """Some LLVM values as lanes of one kind, which is `least` or wider."""
    elements = [getattr(value.type, "element", value.type) for value in values]
    ranks = [_ELEMENTS.index(e) if e in _ELEMENTS else _INTS.rank for e in elements]
    return [_as_lanes(builder, value, _KINDS[max(least.rank, *ranks)].vector) for value in values]


def _binary(function: Any, least: Any, ints: Any, floats: Any = None, result: Any = None) -> None:
    def emit(builder: Any, *values: Any) -> Any:
        a, b = _meet(builder, least, *values)
        return (ints if isinstance(a.type.element, ir.IntType) else floats)(builder, a, b)

    def typer(a: Any, b: Any) -> Any:
        kind = _widest(a, b) and _widest(a, b, least)
        return None if kind is None or (kind.rank > _INTS.rank and not floats) else result or kind

    scalars = types.Number, types.Boolean
    patterns = [p for s in scalars for p in ((_LanesType, s), (s, _LanesType))]
    in_place = getattr(operator, f"i{function.__name__.rstrip('_')}", None)
    for form in filter(None, (function, in_place)):
        _define(form, typer, emit, (_LanesType, _LanesType), *patterns)


def _shifting(method: Any) -> Any:
    """As in NumPy, a shift of 32 or more gives 0, where LLVM leaves it undefined."""

    def emit(builder: Any, bits: Any, by: Any) -> Any:
        inside = builder.icmp_unsigned("<", by, _INTS.vector(32))
        return builder.select(inside, method(builder, bits, by), _INTS.vector(0))

    return emit


def _rounding(method: Any) -> Any:
    return lambda b, x, y: method(b, x, y, flags=["contract"] * (x.type == _SINGLES.vector))


def _comparing(method: Any, sign: str) -> Any:
    return lambda builder, a, b: method(builder, sign, a, b)


def _choosing(method: Any, sign: str) -> Any:
    return lambda builder, a, b: builder.select(method(builder, sign, a, b), a, b)


def _on_bits(builder: Any, name: str, bits: Any, *more: Any) -> Any:
    kind = f"v{LANES}i32" if bits.type == _INTS.vector else bits.type
    return _llvm(builder, f"llvm.{name}.{kind}", bits.type, bits, *more)


def _bit_length(builder: Any, bits: Any) -> Any:
    kind, (triple, _, features) = bits.type, cpu_target.target_context.codegen().magic_tuple()
    if kind != _INTS.vector or not triple.startswith("x86") or "+avx512cd" in features:
        width = getattr(kind, "element", kind).width
        return builder.sub(kind(width), _on_bits(builder, "ctlz", bits, cgutils.false_bit))
    # This CPU cannot count leading zeros in lanes, but a float's exponent says the same. A gap
    # below the top bit keeps it from rounding up, and a sign bit makes it 32 or more.
    gapped = builder.and_(bits, builder.not_(builder.lshr(bits, kind(8))))
    exponent = builder.lshr(
        builder.bitcast(builder.sitofp(gapped, _SINGLES.vector), kind), kind(23)
    )
    length = _on_bits(builder, "smax", builder.sub(exponent, kind(126)), kind(0))
    return _on_bits(builder, "smin", length, kind(32))


def _smear(builder: Any, bits: Any) -> Any:
    zeros = builder.sub(bits.type(32), _bit_length(builder, bits))
    return _shifting(ir.IRBuilder.lshr)(builder, bits.type(-1), zeros)


def _reverse_bits(builder: Any, bits: Any) -> Any:
    return builder.zext(
        _on_bits(builder, "bitreverse", builder.trunc(bits, _ELEMENTS[1])), bits.type
    )


def _total(builder: Any, lanes: Any) -> Any:
    element = lanes.type.element
    if lanes.type == _INTS.vector:
        return _llvm(builder, f"llvm.vector.reduce.add.v{LANES}i32", element, lanes)
    call = _llvm(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", element, element(-0.0), lanes)
    call.fastmath.add("reassoc")
    return call


@infer_global(registers)
class _RegistersType(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True

    def generic(self, arguments: Any, keywords: Any) -> Any:
        known = isinstance(arguments[0], types.IntegerLiteral)
        return types.Array(types.float32, 2, "C")(*arguments) if known else None


@lower_builtin(registers, types.IntegerLiteral)  # type: ignore[untyped-decorator]
def _registers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = signature.args[0].literal_value
    with builder.goto_entry_block():
        memory = builder.alloca(ir.ArrayType(_SINGLES.vector, rows))
    shape = [cgutils.intp_t(rows), cgutils.intp_t(LANES)]
    return _array(context, builder, signature.return_type, memory, shape)


def _greatest(builder: Any, lanes: Any) -> Any:
    element = lanes.type.element
    name = f"llvm.vector.reduce.fmax.v{LANES}{element.intrinsic_name}"
    call = _llvm(builder, name, element, lanes)
    call.fastmath.add("nnan")
    return call


def _address(context: Any, builder: Any, kind: Any, array: Any, *index: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    row, first = (_convert(builder, i, cgutils.intp_t) for i in index)
    locate = functools.partial(cgutils.get_item_pointer, context, builder, kind, view)
    if context.enable_boundscheck:
        locate([row, builder.add(first, cgutils.intp_t(LANES - 1))], boundscheck=True)
    item = locate([row, first], boundscheck=context.enable_boundscheck)
    return builder.bitcast(item, ir.VectorType(item.type.pointee, LANES).as_pointer())


@lower_builtin(load, types.Array, types.Integer, types.Integer)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lanes = builder.load(_address(context, builder, signature.args[0], *values), align=1)
    return _convert(builder, lanes, signature.return_type.vector)


@lower_builtin(store, types.Array, types.Integer, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args[0], *values[:3])
    builder.store(_as_lanes(builder, values[3], address.type.pointee), address, align=1)
    return context.get_dummy_value()


def _teach_lanes() -> None:
    B = ir.IRBuilder
    _binary(operator.and_, _BOOLS, B.and_)
    _binary(operator.or_, _BOOLS, B.or_)
    _binary(operator.xor, _BOOLS, B.xor)
    _binary(operator.add, _INTS, B.add, _rounding(B.fadd))
    _binary(operator.sub, _INTS, B.sub, _rounding(B.fsub))
    _binary(operator.mul, _INTS, B.mul, _rounding(B.fmul))
    _binary(operator.truediv, _SINGLES, None, B.fdiv)
    _binary(operator.lshift, _INTS, _shifting(B.shl))
    _binary(operator.rshift, _INTS, B.ashr)  # by less than 32
    for function, sign in ((maximum, ">"), (minimum, "<")):
        _binary(function, _INTS, _choosing(B.icmp_signed, sign), _choosing(B.fcmp_ordered, sign))
    for name, sign in {
        "eq": "==",
        "ne": "!=",
        "lt": "<",
        "le": "<=",
        "gt": ">",
        "ge": ">=",
    }.items():
        ints, floats = _comparing(B.icmp_signed, sign), _comparing(B.fcmp_ordered, sign)
        _binary(getattr(operator, name), _INTS, ints, floats, result=_BOOLS)

    def for_ints(a: Any) -> Any:
        return a if a == _INTS else None

    zeros, just = _INTS.vector(0), (_LanesType,)
    _define(operator.invert, lambda a: a if a in (_BOOLS, _INTS) else None, B.not_, just)
    _define(operator.neg, for_ints, lambda b, a: b.sub(zeros, a), just)
    _define(abs, for_ints, lambda b, a: _choosing(B.icmp_signed, ">")(b, a, b.sub(zeros, a)), just)
    _define(bit_length, lambda a: a, _bit_length)
    _define(reverse_bits, lambda a: a, _reverse_bits)
    _define(total, lambda a: {_INTS: types.int32, _SINGLES: types.float32}.get(a), _total)
    _define(smear, for_ints, _smear)
    _define(count_ones, lambda a: a, lambda b, a: _on_bits(b, "ctpop", a))
    _define(spread, lambda a: _INTS, lambda b, a: _as_lanes(b, a, _INTS.vector))
    _define(
        greatest, lambda a: {_SINGLES: types.float32, _DOUBLES: types.float64}.get(a), _greatest
    )
    _define(lowest_one, lambda a: a, lambda b, a: b.cttz(a, cgutils.false_bit))
    _define(
        which,
        lambda a: types.int64 if a == _BOOLS else None,
        lambda b, a: b.zext(b.bitcast(a, ir.IntType(LANES)), ir.IntType(64)),
    )
    _define(
        where,
        lambda condition, yes, no: _widest(_INTS, yes, no) if condition == _BOOLS else None,
        lambda b, condition, *choices: b.select(condition, *_meet(b, _INTS, *choices)),
    )
    type_callable(load)(lambda context: lambda array, row, first: _kind(array.dtype))
    type_callable(store)(lambda context: lambda array, row, first, lanes: types.none)


_teach_lanes()
