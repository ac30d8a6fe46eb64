"""The type of the vectors of `_simd` in numba, and their arithmetic."""

from __future__ import annotations

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ._processor import VECTOR_BYTES


class Type(types.Type):
    """A vector of `width` bytes."""

    def __init__(self, dtype: Any, width: int = VECTOR_BYTES) -> None:
        self.dtype = dtype
        self.count = width * 8 // dtype.bitwidth
        super().__init__(name=f"vector({dtype} x {self.count})")


@register_model(Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Type) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Type) -> Any:
    """Return `value` as a vector; a scalar is copied to every lane."""
    if isinstance(kind, Type):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), vector.count)(None))


def _define(function: Any, on_integers: Any, on_floats: Any = None) -> None:
    """Teach numba `function` of a vector and a vector or scalar. Integer lanes are unsigned."""

    @type_callable(function)
    def infer(_: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            fits = isinstance(a, Type) and (a == b or isinstance(b, types.Number))
            return a if fits else None

        return typer

    @lower_builtin(function, Type, Type)
    @lower_builtin(function, Type, types.Number)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = signature.return_type
        emit = on_floats if isinstance(vector.dtype, types.Float) else on_integers
        other = broadcast(context, builder, arguments[1], signature.args[1], vector)
        return emit(builder, arguments[0], other)


def _pick(compare: Any, relation: str) -> Any:
    # A comparison and a select, as llvm.minimum pays for NaN rules that we never need.
    return lambda builder, a, b: builder.select(compare(builder, relation, a, b), a, b)


_Builder = ir.IRBuilder
_define(operator.add, _Builder.add, _Builder.fadd)
_define(operator.sub, _Builder.sub, _Builder.fsub)
_define(operator.mul, _Builder.mul, _Builder.fmul)
_define(operator.truediv, None, _Builder.fdiv)
_define(operator.and_, _Builder.and_)
_define(operator.or_, _Builder.or_)
_define(operator.xor, _Builder.xor)
_define(operator.lshift, _Builder.shl)
_define(operator.rshift, _Builder.lshr)
_define(min, _pick(_Builder.icmp_unsigned, "<"), _pick(_Builder.fcmp_ordered, "<"))
_define(max, _pick(_Builder.icmp_unsigned, ">"), _pick(_Builder.fcmp_ordered, ">"))


@type_callable(operator.invert)
def _infer_invert(_: Any) -> Any:
    return lambda a: a if isinstance(a, Type) else None


@lower_builtin(operator.invert, Type)
def _generate_invert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.not_(arguments[0])
