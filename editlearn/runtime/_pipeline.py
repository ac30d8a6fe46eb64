"""numba's compiler, without the work that our kernels do not need.

Left alone, numba optimises each function and makes machine code for it, and does both again for
every caller. Here only a kernel is optimised, once, with all that it calls linked in.
"""

from __future__ import annotations

import copy
from types import BuiltinFunctionType
from typing import Any

from numba import types
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import register_pass

from ._builtins import ReplaceBuiltins
from ._lowering import Lower

_SKIPPED = {
    typed_passes.AnnotateTypes,
    untyped_passes.WithLifting,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.InlineClosureLikes,  # so no comprehensions or nested functions in kernels
    typed_passes.NopythonRewrites,  # which fuses arithmetic on whole arrays
}
_SIGNATURES: dict[Any, Any] = {}


class Pipeline(compiler.Compiler):
    """The passes from a function's bytecode to its library of compiled code."""

    def define_pipelines(self) -> list[Any]:
        state = self.state
        is_callee = state.flags.no_cpython_wrapper
        kind = _CalleeLibrary if is_callee else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        if is_callee:  # numba wants a built-in function of its own to know each one by
            state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: [].copy)
        state.typingctx = _remembering(state.typingctx)
        [manager] = super().define_pipelines()
        steps = []
        for step, description in manager.passes:
            if step is untyped_passes.GenericRewrites:
                steps.append((ReplaceBuiltins, "replace built-in functions"))
            if step is typed_passes.NativeLowering:
                steps.append((_Lowering, description))
            elif step not in _SKIPPED:
                steps.append((step, description))
        manager.passes = steps
        manager.finalize()
        return [manager]


def _remembering(context: Any) -> Any:
    """Return a typing context that works out each operator on numbers and arrays only once."""
    resolve, copied = context.resolve_function_type, copy.copy(context)

    def remember(function: Any, kinds: Any, named: Any) -> Any:
        if named or not isinstance(function, BuiltinFunctionType | types.Function):
            return resolve(function, kinds, named)
        key = function, *kinds
        if not _SIGNATURES.get(key):
            _SIGNATURES[key] = resolve(function, kinds, named)
        return _SIGNATURES[key]

    copied.resolve_function_type = remember
    return copied


class _KernelLibrary(codegen.JITCodeLibrary):
    """Optimises nothing until the whole is linked, and never the wrapper that Python calls."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if module.name == "wrapper" and not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        made = self._codegen._module_pass_manager()
        manager, *builder = made if isinstance(made, tuple) else [made]  # as before numba 0.62
        manager.run(self._final_module, *builder)


class _CalleeLibrary(_KernelLibrary):
    """Only holds code for kernels to link in."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "editlearn_lowering"
    lowering_class = Lower
