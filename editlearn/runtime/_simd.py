"""Explicit vectors for numba kernels.

A vector is an LLVM vector type, which LLVM maps to the registers of whatever processor it
finds, or to scalars. Inside a kernel, vectors take ``+ - * / & | ^ ~ << >>``, `min` and `max`.
They live in arrays whose last axis is the lanes; `lane_array` allocates those.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._jit import LazyModule, intrinsic
from ._processor import REGISTER_BYTES, VECTOR_BYTES

numba, types, cgutils = map(LazyModule, ["numba", "numba.types", "numba.core.cgutils"])
ir, _vector = LazyModule("llvmlite.ir"), LazyModule("._vector_type")

Vector = Any  # in annotations: a value that exists only inside compiled code

# A plane is a vector in which every bit is a lane. More than 256 would often stand idle.
PLANE_BYTES = 32


def lane_count(dtype: DTypeLike) -> int:
    """Return how many values of `dtype` one vector holds."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def lane_array(shape: tuple[int, ...], dtype: DTypeLike, width: int = VECTOR_BYTES) -> NDArray[Any]:
    """Allocate zeroed vectors that do not straddle cache lines, as an array (*shape, lanes)."""
    size = math.prod(shape) * width
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(*shape, width // np.dtype(dtype).itemsize)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """Point at the vector ``array[index]``, given as the first two arguments."""
    array_type, index_type = signature.args[:2]
    field = partial(context.data_model_manager[array_type].get, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        values = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    else:
        values = zip([arguments[1]], [index_type], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in values]
    assert array_type.layout == "C"
    assert len(index) == array_type.ndim - 1
    # The number of lanes is known here, which saves a multiplication for each access.
    shape = cgutils.unpack_tuple(builder, field("shape"))
    if numba.config.BOUNDSCHECK:
        last_lane = context.get_constant(types.intp, vector.count - 1)
        for position, extent in zip([*index, last_lane], shape, strict=True):
            cgutils.do_boundscheck(context, builder, position, extent)
    offset = index[0]
    for position, extent in zip(index[1:], shape[1:], strict=False):
        offset = builder.add(builder.mul(offset, extent), position)
    vectors = builder.bitcast(field("data"), context.get_value_type(vector).as_pointer())
    return builder.gep(vectors, [offset], inbounds=True)


def _call(builder: Any, name: str, kind: Any, arguments: Any) -> Any:
    """Call an LLVM intrinsic whose arguments and result are all of one type."""
    scalar = kind.dtype if isinstance(kind, _vector.Type) else kind
    suffix = f"{'f' if isinstance(scalar, types.Float) else 'i'}{scalar.bitwidth}"
    if isinstance(kind, _vector.Type):
        suffix = f"v{kind.count}{suffix}"
    signature = ir.FunctionType(arguments[0].type, [value.type for value in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, arguments)


def _accessors(width: int) -> tuple[Any, Any]:
    """Make the functions that read and write vectors of `width` bytes."""

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        """Read the vector ``array[index]``; the index covers every axis but the last."""
        vector = _vector.Type(array.dtype, width)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, vector), align=1)

        return vector(array, index), generate

    @intrinsic
    def store(_: Any, array: Any, index: Any, value: Any) -> Any:
        """Write a vector, or a scalar in every lane, to ``array[index]``."""
        vector = _vector.Type(array.dtype, width)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            lanes = _vector.broadcast(context, builder, arguments[2], value, vector)
            builder.store(lanes, _address(context, builder, signature, arguments, vector), align=1)

        fits = value == vector or isinstance(value, types.Number)
        return (types.void(array, index, value), generate) if fits else None

    return load, store


load, store = _accessors(VECTOR_BYTES)
load_plane, store_plane = _accessors(PLANE_BYTES)
load_register, store_register = _accessors(REGISTER_BYTES)  # for kernels that wait on memory


@intrinsic
def where(_: Any, bits: Any, a: Any, b: Any) -> Any:
    """Take lane k from `a` if bit k of an integer is set, and otherwise from `b`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        low = builder.trunc(arguments[0], ir.IntType(a.count))
        return builder.select(
            builder.bitcast(low, ir.VectorType(ir.IntType(1), a.count)), *arguments[1:]
        )

    return (a(bits, a, b), generate) if a == b else None


@intrinsic
def where_less(_: Any, x: Any, y: Any, a: Any, b: Any) -> Any:
    """Take each lane from `a` if that of the floats `x` is below that of `y`, or else from `b`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return (a(x, y, a, b), generate) if x == y == a == b else None


@intrinsic
def add_to(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Add an integer vector to ``array[index]``, which has as many lanes of a wider type."""
    wide = _vector.Type(array.dtype, value.count * array.dtype.bitwidth // 8)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, wide)
        addend = builder.zext(arguments[2], context.get_value_type(wide))
        builder.store(builder.add(builder.load(address, align=1), addend), address, align=1)

    return types.void(array, index, value), generate


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """Return an integer vector with as many lanes of 32 bits."""
    wide = _vector.Type(types.uint32, 4 * vector.count)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(arguments[0], context.get_value_type(wide))

    return wide(vector), generate


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """Make a vector of the type that the array `like` holds, with `value` in every lane."""
    vector = _vector.Type(like.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vector.broadcast(context, builder, arguments[1], value, vector)

    return vector(like, value), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute ``a * b + c`` on vectors or floats, in one step where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", a, arguments)

    return (a(a, b, c), generate) if a == b == c else None


@partial(intrinsic, in_python=np.bitwise_count)
def popcount(_: Any, bits: Any) -> Any:
    """Count the set bits of an integer, or of each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "ctpop", bits, arguments)

    return bits(bits), generate


def _shuffle(builder: Any, a: Any, b: Any, places: Iterable[int]) -> Any:
    """Pick lanes from those of `a` followed by those of `b`."""
    mask = list(places)
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(mask))(mask))


def _join(builder: Any, parts: list[Any]) -> Any:
    """Lay vectors of one length end to end; their number is a power of two."""
    while len(parts) > 1:
        twos = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in twos]
    return parts[0]


def _run(context: Any, builder: Any, kind: Any, value: Any, start: Any, count: int) -> Any:
    """Read ``value[start : start + count]`` of a flat array, as a vector."""
    assert (kind.layout, kind.ndim) == ("C", 1)
    array = context.make_array(kind)(context, builder, value)
    if numba.config.BOUNDSCHECK:
        for place in (start, builder.add(start, start.type(count - 1))):
            cgutils.do_boundscheck(context, builder, place, array.nitems)
    run = ir.VectorType(context.get_value_type(kind.dtype), count)
    address = builder.bitcast(builder.gep(array.data, [start], inbounds=True), run.as_pointer())
    return builder.load(address, align=1)


@intrinsic
def window(_: Any, array: Any, start: Any) -> Any:
    """Read a vector that starts anywhere in a flat array."""
    vector = _vector.Type(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _run(context, builder, array, arguments[0], arguments[1], vector.count)

    return vector(array, types.intp), generate


def _lane_runs(context: Any, builder: Any, signature: Any, arguments: Any, size: int) -> list[Any]:
    """Read `size` values for each lane k, from ``table[offsets[start + k] + size * k]`` on."""
    (table, offsets, start), (table_type, offsets_type, _) = arguments, signature.args
    runs = []
    for k in range(_vector.Type(table_type.dtype).count):
        offset = _run(context, builder, offsets_type, offsets, builder.add(start, start.type(k)), 1)
        place = builder.add(builder.extract_element(offset, start.type(0)), start.type(size * k))
        runs.append(_run(context, builder, table_type, table, place, size))
    return runs


@intrinsic
def gather(_: Any, table: Any, offsets: Any, start: Any) -> Any:
    """Read the vector whose lane k is ``table[offsets[start + k] + k]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _join(builder, _lane_runs(context, builder, signature, arguments, 1))

    return _vector.Type(table.dtype)(table, offsets, types.intp), generate


def _transpose(builder: Any, runs: list[Any]) -> list[Any]:
    """Turn some vectors of four lanes, a multiple of four of them, into four vectors."""
    size = len(runs)
    pairs = [(k, k + size) for k in range(size)]
    unpacked: list[list[Any]] = [[], []]
    for half in (runs[: size // 2], runs[size // 2 :]):
        even, odd = _join(builder, half[::2]), _join(builder, half[1::2])
        for r in (0, 1):
            unpacked[r].append(_shuffle(builder, even, odd, chain.from_iterable(pairs[r::2])))
    return [
        _shuffle(builder, a, b, (k for k in range(2 * size) if k & 2 == r))
        for r in (0, 2)
        for a, b in unpacked
    ]


@intrinsic
def gather_four(_: Any, table: Any, offsets: Any, start: Any) -> Any:
    """Read four vectors; lane k of number r is ``table[offsets[start + k] + 4 * k + r]``.

    One load a lane and a transposition cost far less than four gathers.
    """
    vector = _vector.Type(table.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        runs = _lane_runs(context, builder, signature, arguments, 4)
        size = max(
            vector.count // 2, 4
        )  # a register at a time, or LLVM shuffles half as much again
        parts = [_transpose(builder, runs[k : k + size]) for k in range(0, len(runs), size)]
        vectors = [_join(builder, list(halves)) for halves in zip(*parts, strict=True)]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(vector, 4)(table, offsets, types.intp), generate


@intrinsic
def shift_in(_: Any, vector: Any, value: Any) -> Any:
    """Move each lane down by one, and put `value` in the last."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entering = _vector.broadcast(context, builder, arguments[1], value, vector)
        return _shuffle(builder, arguments[0], entering, range(1, vector.count + 1))

    return vector(vector, value), generate


@intrinsic
def lane_of(_: Any, vector: Any, index: Any) -> Any:
    """Read one lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, types.intp), generate
