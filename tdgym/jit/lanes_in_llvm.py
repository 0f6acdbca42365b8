"""The machine code of each operation on lanes."""

import functools
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from tdgym.jit.lanes import (
    LANES,
    bit_length,
    count_ones,
    greatest,
    load,
    lowest_one,
    maximum,
    minimum,
    registers,
    reverse_bits,
    smear,
    spread,
    store,
    tallied,
    tally,
    total,
    where,
    which,
)
from tdgym.jit.layout import emit_array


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


def _shift_left(builder: Any, bits: Any, by: Any) -> Any:
    if _cpu_has("avx512f") or not _cpu_has("avx2"):
        return _shifting(ir.IRBuilder.shl)(builder, bits, by)
    # AVX2's own shift gives that 0, but LLVM would test for it all the same.
    half, places = ir.VectorType(_ELEMENTS[1], LANES // 2), list(range(LANES))
    halves = (
        [builder.shuffle_vector(one, one, half(picked)) for one in (bits, by)]
        for picked in (places[: half.count], places[half.count :])
    )
    low, high = (_llvm(builder, "llvm.x86.avx2.psllv.d.256", half, *pair) for pair in halves)
    return builder.shuffle_vector(low, high, _INTS.vector(places))


def _rounding(method: Any) -> Any:
    return lambda b, x, y: method(b, x, y, flags=["contract"] * (x.type == _SINGLES.vector))


def _comparing(method: Any, sign: str) -> Any:
    return lambda builder, a, b: method(builder, sign, a, b)


def _choosing(method: Any, sign: str) -> Any:
    return lambda builder, a, b: builder.select(method(builder, sign, a, b), a, b)


def _on_bits(builder: Any, name: str, bits: Any, *more: Any) -> Any:
    kind = f"v{LANES}i32" if bits.type == _INTS.vector else bits.type
    return _llvm(builder, f"llvm.{name}.{kind}", bits.type, bits, *more)


def _in_parts(builder: Any, name: str, width: int, *lanes: Any) -> Any:
    """Apply one of LLVM's functions to each part of so many bits."""
    parts = ir.VectorType(ir.IntType(width), 32 // width * LANES)
    cut = (builder.bitcast(one, parts) for one in lanes)
    return builder.bitcast(
        _llvm(builder, f"llvm.{name}.v{parts.count}i{width}", parts, *cut), _INTS.vector
    )


def _cpu_has(feature: str) -> bool:
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2]


def _tally(builder: Any, bits: Any) -> Any:
    return _in_parts(builder, "ctpop", 32 if _cpu_has("avx512vpopcntdq") else 8, bits)


def _tallied(builder: Any, tallies: Any) -> Any:
    if not _cpu_has("avx512vpopcntdq"):
        for shift, mask in ((8, 0x00FF00FF), (16, 0x0000FFFF)):
            halves = tallies, builder.lshr(tallies, tallies.type(shift))
            tallies = builder.add(*(builder.and_(half, tallies.type(mask)) for half in halves))
    return tallies


def _bit_length(builder: Any, bits: Any) -> Any:
    kind, triple = bits.type, cpu_target.target_context.codegen().magic_tuple()[0]
    if kind != _INTS.vector or not triple.startswith("x86") or _cpu_has("avx512cd"):
        width = getattr(kind, "element", kind).width
        return builder.sub(kind(width), _on_bits(builder, "ctlz", bits, cgutils.false_bit))
    # This CPU cannot count leading zeros in lanes, but a float's exponent says the same. A gap
    # below the top bit keeps it from rounding up, and a sign bit makes it 32 or more.
    gapped = builder.and_(bits, builder.not_(builder.lshr(bits, kind(8))))
    exponent = builder.lshr(
        builder.bitcast(builder.sitofp(gapped, _SINGLES.vector), kind), kind(23)
    )
    length = _in_parts(builder, "usub.sat", 16, exponent, kind(126))
    return _on_bits(builder, "smin", length, kind(32))


def _smear(builder: Any, bits: Any) -> Any:
    zeros = builder.sub(bits.type(32), _bit_length(builder, bits))
    return _shifting(ir.IRBuilder.lshr)(builder, bits.type(-1), zeros)


def _reverse_bits(builder: Any, bits: Any) -> Any:
    return builder.zext(
        _on_bits(builder, "bitreverse", builder.trunc(bits, _ELEMENTS[1])), bits.type
    )


def _abs(builder: Any, lanes: Any) -> Any:
    if lanes.type == _SINGLES.vector:
        return _llvm(builder, f"llvm.fabs.v{LANES}f32", lanes.type, lanes)
    negated = builder.sub(lanes.type(0), lanes)
    return _choosing(ir.IRBuilder.icmp_signed, ">")(builder, lanes, negated)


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
    return emit_array(context, builder, signature.return_type, memory, shape)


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
    _binary(operator.lshift, _INTS, _shift_left)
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
    _define(abs, lambda a: a if a in (_INTS, _SINGLES) else None, _abs, just)
    _define(bit_length, lambda a: a, _bit_length)
    _define(reverse_bits, lambda a: a, _reverse_bits)
    _define(total, lambda a: {_INTS: types.int32, _SINGLES: types.float32}.get(a), _total)
    _define(tally, for_ints, _tally)
    _define(tallied, for_ints, _tallied)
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
