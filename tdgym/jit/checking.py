"""The compiler for `Plain` code, which keeps Python's errors and says on which line they are."""

import ctypes
import operator
import re
import threading
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler_machinery, untyped_passes
from numba.core import ir as numba_ir
from numba.extending import lower_builtin, type_callable

from tdgym.jit.bytecode import code_digest
from tdgym.jit.compiling import Lower, PartCompiler, PartLowering
from tdgym.jit.structs import OPTIONS

# A mark is a function's digest and a line, counted from its first, since it may move in its file.
type Mark = tuple[str, int]

_RAISED_AT = ctypes.c_char_p()
binding.add_symbol("tdgym_raised_at", ctypes.addressof(_RAISED_AT))


class _Failures(threading.local):
    first: tuple[Mark, str] | None = None


FAILURES = _Failures()  # of compiling. The first is the innermost


def raised_at() -> Mark | None:
    """The innermost line of plain code that the last exception came through, if any."""
    text, _RAISED_AT.value = _RAISED_AT.value, None
    return (text[:16].decode(), int(text[16:])) if text else None


class _Lower(Lower):
    def lower_inst(self, inst: Any) -> None:
        blocks, first = self.function.blocks, self.builder.block
        known = len(blocks)
        super().lower_inst(inst)
        if not isinstance(inst, numba_ir.Return):
            for block in (first, *blocks[known:]):
                if isinstance(block.terminator, ir.Ret):
                    self._mark(block, inst.loc.line)

    def _mark(self, block: Any, line: int) -> None:
        code, module = self.func_ir.func_id.code, self.module
        text = self.context.insert_const_string(
            module, f"{code_digest(code)}{line - code.co_firstlineno}"
        )
        slot = module.globals.get("tdgym_raised_at")
        slot = slot or ir.GlobalVariable(module, text.type, "tdgym_raised_at")
        builder = ir.IRBuilder(block)
        builder.position_before(block.terminator)
        inner = builder.load(slot)
        builder.store(builder.select(cgutils.is_null(builder, inner), text, inner), slot)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        names = expr.lhs.name, expr.rhs.name
        if resty != types.int64 or op not in (operator.mul, operator.imul):
            return super().lower_binop(resty, expr, op)
        factors = (
            self.context.cast(self.builder, self.loadvar(n), self.typeof(n), resty) for n in names
        )
        return _product(self.context, self.builder, *factors)


def _product(context: Any, builder: Any, one: Any, other: Any) -> Any:
    """Python's integers would grow, where these would wrap round."""
    product = builder.smul_with_overflow(one, other)
    with cgutils.if_unlikely(builder, builder.extract_value(product, 1)):
        message = "a product of whole numbers does not fit in 64 bits"
        context.call_conv.return_user_exc(builder, OverflowError, (message,))
    return builder.extract_value(product, 0)


def _power(base: Any, exponent: Any) -> Any:
    """`**` as Python rounds it. Numba's own also makes 0 of 2 ** -n."""
    return base**exponent


@type_callable(_power)  # type: ignore[untyped-decorator]
def _power_type(context: Any) -> Any:
    def typer(base: Any, exponent: Any) -> Any:
        numbers = all(isinstance(n, types.Integer | types.Float) for n in (base, exponent))
        return types.float64(types.float64, types.float64) if numbers else None

    return typer


@lower_builtin(_power, types.float64, types.float64)  # type: ignore[untyped-decorator]
def _emit_power(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.call(builder.module.declare_intrinsic("llvm.pow", [values[0].type]), values)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _Rewrite(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Takes `_power` for all but squares, and tuples for the lists that are only drawn from."""

    _name = "tdgym_rewrite"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for block in code.blocks.values():
            for expr in block.find_exprs():
                if expr.op.endswith("binop") and expr.fn in (operator.pow, operator.ipow):
                    exponent = _defined(code, expr.rhs)
                    if isinstance(exponent, numba_ir.Expr) or getattr(exponent, "value", 0) != 2:
                        expr.fn = _power
                        expr._kws["immutable_fn"] = _power
                elif expr.op == "call" and _is_choice(_defined(code, expr.func)):
                    for given in (*expr.args, *dict(expr.kws).values()):
                        if getattr(made := _defined(code, given), "op", "") == "build_list":
                            made.op = "build_tuple"
        return True


def _is_choice(called: Any) -> bool:
    return getattr(called, "op", "") == "getattr" and called.attr == "choice"


def _defined(code: Any, variable: Any) -> Any:
    definitions = code._definitions[variable.name]
    return definitions[0] if len(definitions) == 1 else None


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(PartLowering):
    _name = "tdgym_lowering"
    lowering_class = _Lower


class _Compiler(PartCompiler):
    lowering = _Lowering

    def amend(self, passes: Any) -> None:
        passes.add_pass_after(_Rewrite, untyped_passes.IRProcessing)

    def compile_extra(self, function: Any) -> Any:
        try:
            return super().compile_extra(function)
        except Exception as error:
            FAILURES.first = FAILURES.first or _blame(function.__code__, error)
            raise


def _blame(code: Any, error: Exception) -> tuple[Mark, str]:
    place, text = getattr(error, "loc", None), str(error)
    lines = re.findall(rf'{re.escape(code.co_filename)}(?:", line | \()(\d+)', text)
    line = place.line if place and place.filename == code.co_filename else None
    line = line or int(lines[0] if lines else code.co_firstlineno)
    why = "it makes a new array, list or text" if re.search(r"\bNRT\b|_allocate", text) else ""
    return (code_digest(code), line - code.co_firstlineno), why


CHECKED = OPTIONS | {"boundscheck": True, "error_model": "python", "pipeline_class": _Compiler}
