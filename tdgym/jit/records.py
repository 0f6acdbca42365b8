"""An ordinary object as compiled code sees it: a tuple of the attributes that its methods read."""

import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.imputils import lower_setattr
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    lower_builtin,
    models,
    overload_attribute,
    overload_method,
    register_model,
)
from numpy.typing import NDArray

from tdgym.jit.checking import CHECKED
from tdgym.jit.memory import Static, Word
from tdgym.jit.structs import OPTIONS, chosen, inline, own_type, trusted

type Functions = Mapping[str, Callable[..., Any]]


@trusted
class Cell(NamedTuple):
    """One of some numbers, which plain code reads and assigns as an attribute.

    Any struct with `get` can stand for a number that is only read.
    """

    numbers: NDArray[np.float64]
    place: int

    def get(self) -> float:
        return float(self.numbers[self.place])

    def set(self, value: float) -> None:
        self.numbers[self.place] = value


def cell(numbers: NDArray[np.float64], place: int) -> Cell:
    return Cell(numbers, Static(place))


def record_class(
    name: str, fields: list[str], cells: Collection[str], methods: Functions, properties: Functions
) -> type:
    """A class of tuples, which has these members in compiled code only."""
    hidden = tuple(f"{field} cell" if field in cells else field for field in fields)
    cls = type(name, (tuple,), {"_fields": hidden})
    numba_type = own_type(cls)
    for member, method in methods.items():
        overload_method(numba_type, member, jit_options=CHECKED, strict=False)(chosen(method))
    for member, getter in properties.items():
        overload_attribute(numba_type, member, jit_options=CHECKED, strict=False)(chosen(getter))
    for member in cells:
        _teach_cell(numba_type, member, fields.index(member))
    return cls


def _teach_cell(numba_type: type, name: str, place: int) -> None:
    def get(record: Any) -> Any:
        return record[place].get()

    def assign(context: Any, builder: Any, signature: Any, values: Any) -> None:
        held = types.none(signature.args[0][place], signature.args[1])
        function = context.typing_context.resolve_value_type(_assign)
        call = function.get_call_type(context.typing_context, held.args, {})
        context.get_function(function, call)(
            builder, [builder.extract_value(values[0], place), values[1]]
        )

    overload_attribute(numba_type, name, jit_options=OPTIONS, strict=False)(chosen(get))
    lower_setattr(numba_type, name)(assign)


@inline
def _assign(held: Cell, value: float) -> None:
    held.set(value)


class _WordType(types.Type):  # type: ignore[misc]
    pass


WORD = _WordType("word")
register_model(_WordType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.IntType(64))
)


def _teach_comparison(function: Any, sign: str) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):  # type: ignore[misc]
        prefer_literal = True

        def generic(self, arguments: Any, keywords: Any) -> Any:
            fits = arguments[0] == WORD and isinstance(arguments[1], types.StringLiteral)
            return types.boolean(*arguments) if fits else None

    @lower_builtin(function, _WordType, types.StringLiteral)  # type: ignore[untyped-decorator]
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)(int(Word.of(signature.args[1].literal_value)))
        return builder.icmp_signed(sign, values[0], word)


_teach_comparison(operator.eq, "==")
_teach_comparison(operator.ne, "!=")
