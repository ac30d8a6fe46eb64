"""`min`, `max` and new arrays, written straight into a kernel.

numba's own are functions that it compiles anew for each list of types, at 50 ms each.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typing.npydecl import parse_dtype, parse_shape
from numba.extending import intrinsic
from numba.np.arrayobj import _empty_nd_impl, _parse_shape


def _as_usual(typing: Any, function: Any, *kinds: Any) -> Any:
    """Leave a call to numba."""
    own = typing.resolve_value_type(function)
    signature = own.get_call_type(typing, kinds, {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.get_function(own, signature)(builder, values)

    return signature, generate


def _extreme(function: Any, beats: Any) -> Any:
    """Make `min` or `max` of two numbers; as in Python, a tie goes to the first."""

    @intrinsic
    def extreme(typing: Any, a: Any, b: Any) -> Any:
        if not (isinstance(a, types.Number) and isinstance(b, types.Number)):
            return _as_usual(typing, function, a, b)
        kind = typing.unify_types(a, b)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            compare = context.get_function(beats, types.boolean(kind, kind))
            return builder.select(compare(builder, values[::-1]), values[1], values[0])

        return kind(kind, kind), generate

    return extreme


def _new_array(shape: Any, dtype: Any, value: float | None) -> Any:
    kind = types.Array(parse_dtype(dtype) if dtype else types.float64, parse_shape(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        extents = _parse_shape(context, builder, shape, values[0])
        array = _empty_nd_impl(context, builder, kind, extents)
        if value is not None:
            filling = context.get_constant(kind.dtype, value)
            with cgutils.for_range(builder, array.nitems) as loop:
                place = builder.gep(array.data, [loop.index], inbounds=True)
                context.pack_value(builder, kind.dtype, filling, place)
        return array._getvalue()

    return kind(shape, dtype) if dtype else kind(shape), generate


@intrinsic
def _length(typing: Any, sized: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = context.data_model_manager[sized].get(builder, values[0], "shape")
        return builder.extract_value(shape, 0)

    is_array = isinstance(sized, types.Array)
    return (types.intp(sized), generate) if is_array else _as_usual(typing, len, sized)


# By the function and its number of arguments.
_REPLACEMENTS = {
    (len, 1): _length,
    (min, 2): _extreme(min, operator.lt),
    (max, 2): _extreme(max, operator.gt),
    (np.empty, 1): intrinsic(lambda _, shape: _new_array(shape, None, None)),
    (np.zeros, 1): intrinsic(lambda _, shape: _new_array(shape, None, 0)),
    (np.ones, 1): intrinsic(lambda _, shape: _new_array(shape, None, 1)),
    (np.empty, 2): intrinsic(lambda _, shape, dtype: _new_array(shape, dtype, None)),
    (np.zeros, 2): intrinsic(lambda _, shape, dtype: _new_array(shape, dtype, 0)),
    (np.ones, 2): intrinsic(lambda _, shape, dtype: _new_array(shape, dtype, 1)),
}


@register_pass(mutates_CFG=False, analysis_only=False)
class ReplaceBuiltins(FunctionPass):
    """Turn calls to some functions into calls to ours."""

    _name = "editlearn_builtins"

    def __init__(self) -> None:  # which numba leaves abstract
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        loads = {s.target.name: s for b in code.blocks.values() for s in b.find_insts(ir.Assign)}
        for block in code.blocks.values():
            for call in block.find_exprs("call"):
                if call.kws or call.vararg:
                    continue
                if (key := (_named(code, call.func), len(call.args))) in _REPLACEMENTS:
                    loads[call.func.name].value = ir.Global(
                        call.func.name, _REPLACEMENTS[key], call.loc
                    )
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _named(code: Any, variable: Any) -> Any:
    """Return the global, or the attribute of NumPy, that a temporary variable holds."""
    value = ir_utils.guard(code.get_definition, variable) if variable.is_temp else None
    if isinstance(value, ir.Expr) and value.op == "getattr" and _named(code, value.value) is np:
        return getattr(np, value.attr)
    return value.value if isinstance(value, ir.Global) else None
