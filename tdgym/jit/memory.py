"""The kinds of number and array that kernels hold, and copying what holds them."""

import functools
import hashlib
import inspect
import math
import weakref
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray


class Static(int):
    """A count that is compiled in, so that loops over it unroll. Each value compiles anew."""


class Word(int):
    """Text that compiled code can compare, as a number."""

    @classmethod
    def of(cls, text: str) -> Word:
        return cls.from_bytes(hashlib.sha256(text.encode()).digest()[:7])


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

    def as_dict(self) -> dict[str, Any]:
        return {name: self.memory[name].item() for name in self.dtype.names or ()}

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


class Frozen(np.ndarray[Any, Any]):
    """An array that compiled code may only read."""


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
    """A `Scratch` array, which each kernel must write before it reads. Threads can share one.

    One that is too large for a stack is an ordinary array.
    """
    array = np.zeros(shape, dtype)
    return array.view(Scratch) if array.nbytes <= 2**16 else array


class Portable:
    """Lets an object that holds kernels, or their arrays, be copied and pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return without_kernels(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _writable(value) for name, value in state.items()})


def revived(cls: type, *fields: Any) -> Any:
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
