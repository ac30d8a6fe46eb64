"""Looking up every lane of a vector in a table of 32 bytes, without a gather."""

from __future__ import annotations

from typing import Any

from ..runtime._arrays import Array
from ..runtime._jit import intrinsic, leaf
from ..runtime._processor import FEATURES, REGISTER_BYTES
from ..runtime._simd import VECTOR_BYTES, Vector, cgutils, ir, types

ENTRIES = 32

_WHOLE = REGISTER_BYTES == 64 and "avx512vbmi" in FEATURES
_HALVES = {32: "llvm.x86.avx2.pshuf.b", 64: "llvm.x86.avx512.pshuf.b.512"}.get(REGISTER_BYTES)

# Rough lanes a second, with the recurrence of `_screen` around the look-up.
LANE_SPEED = 7e10 if _WHOLE else 8e8 * REGISTER_BYTES if _HALVES else 2e9


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """Make a vector of some lanes of two others, laid end to end."""
    mask = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(first, second, mask)


def _in_register(context: Any, builder: Any, table: Any, index: Any) -> Any:
    kind = index.type
    # numba has more ways to switch features off than `FEATURES` knows of.
    enabled = context.codegen().magic_tuple()[2].split(",")
    can_shuffle = all(f"+{name}" in enabled for name in FEATURES)

    def shuffle(name: str | None, start: int, period: int) -> Any:
        part = _pick(builder, table, table, [start + k % period for k in range(REGISTER_BYTES)])
        signature = ir.FunctionType(kind, [kind, kind])
        function = cgutils.get_or_insert_function(builder.module, signature, name)
        return builder.call(function, [part, index])

    if _WHOLE and can_shuffle:
        return shuffle("llvm.x86.avx512.permvar.qi.512", 0, ENTRIES)
    if _HALVES and can_shuffle:
        low = builder.icmp_signed("<", index, kind([16] * REGISTER_BYTES))
        return builder.select(low, shuffle(_HALVES, 0, 16), shuffle(_HALVES, 16, 16))
    result = kind(ir.Undefined)
    for lane in map(ir.IntType(32), range(REGISTER_BYTES)):
        entry = builder.extract_element(table, builder.extract_element(index, lane))
        result = builder.insert_element(result, entry, lane)
    return result


@intrinsic
def _look_up(_: Any, tables: Any, row: Any, indices: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(tables)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, ir.VectorType(ir.IntType(8), ENTRIES).as_pointer())
        place = context.cast(builder, arguments[1], row, types.intp)
        table, index = builder.load(builder.gep(rows, [place]), align=1), arguments[2]
        halves = (
            _in_register(
                context, builder, table, _pick(builder, index, index, range(k, k + REGISTER_BYTES))
            )
            for k in (0, REGISTER_BYTES)
        )
        return _pick(builder, next(halves), next(halves), range(VECTOR_BYTES))

    assert tables.layout == "C"
    return indices(tables, row, indices), generate


@leaf
def look_up(tables: Array, row: int, indices: Vector) -> Vector:
    """Return ``tables[row, indices]``, where `tables` is uint8 of shape (rows, ENTRIES)."""
    return _look_up(tables, row, indices)
