"""Functions and NamedTuples that kernels call as they stand, with nothing checked."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import (
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
)

from tdgym.jit.bytecode import digest
from tdgym.jit.compiling import PartCompiler
from tdgym.jit.memory import revived

# Reference counts (`_nrt`) would cost more than the learning itself, and so would the test for a
# zero divisor that Python's error model makes.
OPTIONS = {
    "_nrt": False,
    "forceinline": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": PartCompiler,
}


def inline[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call a function."""
    if function not in FUNCTIONS:
        FUNCTIONS.add(function)
        register_jitable(**OPTIONS)(function)
    return function


def apart[F: Callable[..., Any]](method: F) -> F:
    """Compile a long method of a struct once, rather than into each place that calls it."""
    vars(method)["options"] = OPTIONS | {"forceinline": False}
    return method


def trusted[C: type](cls: C) -> C:
    """Let compiled code call the methods of a NamedTuple that it receives through `bind`."""
    numba_type = own_type(cls)
    cls.__reduce__ = lambda self: (revived, (cls, *self))  # type: ignore[assignment,method-assign,misc]
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            options = vars(method).get("options", OPTIONS)
            overload_method(numba_type, name, jit_options=options, strict=False)(chosen(method))
    return cls


def own_type(cls: type) -> type:
    """A Numba type for one class of tuples."""
    # Numba keeps methods by type, and has one type for all NamedTuples. Without a type of its
    # own, a struct's methods would hide the fields of that name in everyone else's tuples.
    STRUCTS[cls] = type(cls.__name__, (_Struct,), {})
    register_model(STRUCTS[cls])(_PassedWhole)
    return STRUCTS[cls]


class _Struct(types.NamedTuple):  # type: ignore[misc]
    def __bool__(self) -> bool:
        return True  # even with no fields, or Numba would leave `self` out of calls

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """Numba would spell out all that it holds, in the name of each function that takes it."""
        return f"{type(self).__name__}_{digest(self.name)}", ()


class _PassedWhole(models.TupleModel):  # type: ignore[misc]
    """Numba would take a struct apart at each call, into hundreds of arguments."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    def from_argument(self, builder: Any, value: Any) -> Any:
        return value


def chosen[F: Callable[..., Any]](method: F) -> Callable[..., F]:
    return functools.wraps(method)(lambda *arguments: method)


FUNCTIONS: set[Callable[..., Any]] = set()
STRUCTS: dict[type, type] = {}


def is_trusted(value: Any) -> bool:
    return type(value) in STRUCTS


def set_row(array: Any, row: Any, value: Any) -> None:
    """array[row] = value, for a number, a tuple, or an array of the row's size."""
    array[row] = np.reshape(value, array.shape[1:])


@overload(set_row, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _set_row(array: Any, row: Any, value: Any) -> Any:
    def number(array: Any, row: Any, value: Any) -> None:
        array[row] = value

    def items(array: Any, row: Any, value: Any) -> None:
        for i in range(len(value)):
            array[row, i] = value[i]

    def numbers(array: Any, row: Any, value: Any) -> None:
        for i in range(value.size):
            array.flat[np.int64(row) * value.size + i] = value.flat[i]

    if isinstance(value, types.BaseTuple):
        return items
    return numbers if isinstance(value, types.Array) else number


def as_tuple(array: Any, length: int) -> tuple[Any, ...]:
    """A `Static` number of items, which unlike an array can be handed back to Python."""
    return tuple(array[:length].tolist())


@overload(as_tuple, jit_options=OPTIONS, strict=False, prefer_literal=True)  # type: ignore[untyped-decorator]
def _as_tuple(array: Any, length: Any) -> Any:
    items = "".join(f"array[{i}], " for i in range(length.literal_value))
    return eval(f"lambda array, length: ({items})")
