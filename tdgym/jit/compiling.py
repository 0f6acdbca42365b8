"""Compiles a kernel as one piece.

Numba would optimise each function with all that it calls, and make machine code of it, only to
copy it into its caller and do the same again. Here a function is only tidied,
and just the kernel that they end up in is optimised.
"""

import atexit
from collections import Counter
from typing import Any, ClassVar

from llvmlite import binding
from numba.core import (
    analysis,
    codegen,
    compiler,
    compiler_machinery,
    ir,
    lowering,
    typed_passes,
    untyped_passes,
)

from tdgym import waiting

# A window can be closed while a thread compiles for it, and LLVM must not be torn down under that.
atexit.register(binding.ffi.lib._lock.__enter__)


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()  # these two are cheap, and leave much less to copy
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    _linking_libraries: list[Any]

    def finalize(self) -> None:
        callees_first: dict[Any, None] = {}

        def visit(library: Any) -> None:
            if library not in callees_first:
                for callee in library._linking_libraries if isinstance(library, _Part) else ():
                    visit(callee)
                callees_first[library] = None

        for library in self._linking_libraries:
            visit(library)
        self._linking_libraries = list(reversed(callees_first))  # what is not yet called is dropped
        super().finalize()


class Lower(lowering.Lower):  # type: ignore[misc]
    """Gives fewer variables a place in memory, where LLVM would have to take each struct apart."""

    def init(self) -> None:
        super().init()
        assigned = Counter(name for block in self.blocks.values() for name in _assigned(block))
        at_once = {name for name in _assigned(self.blocks[self.firstblk]) if assigned[name] == 1}
        self._singly_assigned_vars |= at_once - analysis.must_use_alloca(self.blocks)

    def delvar(self, name: str) -> None:
        """Nothing counts references."""


def _assigned(block: Any) -> list[str]:
    return [one.target.name for one in block.find_insts(ir.Assign)]


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class PartLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "tdgym_part_lowering"
    lowering_class = Lower

    def run_pass(self, state: Any) -> Any:
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        # Numba needs only some built-in of its own to know the function by.
        state.targetctx = state.targetctx.subtarget(get_executable=lambda *given: [].copy)
        return super().run_pass(state)


_COMPILED: dict[Any, Any] = {}
_PIPELINES: dict[type, Any] = {}


class PartCompiler(compiler.CompilerBase):  # type: ignore[misc]
    lowering: ClassVar[type] = PartLowering

    def compile_extra(self, function: Any) -> Any:
        """Numba would start again for each way of calling it, as with an argument left out."""
        key = function, self.state.args, self.state.return_type, self.state.flags
        if key not in _COMPILED:
            _COMPILED[key] = super().compile_extra(function)
        return _COMPILED[key]._replace(metadata={})  # each caller notes its timings there

    def define_pipelines(self) -> list[Any]:
        if type(self) not in _PIPELINES:
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            self.amend(passes)
            swaps = {typed_passes.NativeLowering: self.lowering}
            passes.passes = [(swaps.get(one, one), about) for one, about in passes.passes]
            passes.finalize()
            _PIPELINES[type(self)] = passes
        return [_PIPELINES[type(self)]]

    def amend(self, passes: Any) -> None:
        """Trusted code has no closures or sums of whole arrays, so none are looked for."""
        idle = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites
        passes.passes = [(one, about) for one, about in passes.passes if one not in idle]


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with waiting.compiling():
            result = super().compile_extra(function)
        for environment in result._find_referenced_environments():  # as `print` needs
            result.library.codegen.set_env(environment.env_name, environment)
        return result
