"""Unit costs in lanes, as in `_unit`, with free ends.

The result is the length of the source less the distance, in 16 bits.
"""

from __future__ import annotations

from ...core._options import FreeEnds
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import Vector, load, load_plane, splat, store, store_plane
from .._encoding import Strings
from .._ends import follow
from .._lanes import batch_of
from ..weighted._pairs import string
from ._bits import advance
from ._unit import PLANE_BITS, WORD_BITS, fill_planes, fill_words, plane_strip, read_counter


@kernel
def sources_in_words(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    masks: Array,
    carries: Array,
    out: Array,
    free: FreeEnds,
) -> None:
    """Run Myers' search for a source in each lane, along the target that the rows hold."""
    used, top = masks.shape[1] - 1, WORD_BITS - 1
    zero, one = splat(masks, 0), splat(masks, 1)
    for batch in range(out.shape[1]):
        words = fill_words(masks, table, ys, batch_of(order, batch, masks.shape[2]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            for i in range(len(x)):
                store(carries, (i, 0), one if free.start else zero)
                store(carries, (i, 1), 0)
            excess = gain = zero
            for word in range(words):
                real = load(masks, (word, used))
                later = load(masks, (word + 1, used)) if word + 1 < words else zero
                last = real & ~((real >> 1) | (later << top))  # the bit that ends a source
                rise, fall = ~zero, zero
                for i in range(len(x)):
                    calm, drop = load(carries, (i, 0)), load(carries, (i, 1))
                    matches = load(masks, (word, x[i]))
                    rise, fall, calm, drop, _ = advance(matches, rise, fall, calm, drop)
                    store(carries, (i, 0), calm >> top)
                    store(carries, (i, 1), drop >> top)
                    up, down = min(last & ~calm, one), min(last & drop, one)
                    excess, gain = follow(excess, gain, up, down)
            store(out, (row, batch), gain if free.end else gain - excess)


@helper
def _follow(excess: Array, gain: Array, real: Vector, calm: Vector, drop: Vector) -> None:
    """Do as `follow` does, on counters of a plane a digit."""
    above = load_plane(excess, 0)
    for d in range(1, len(excess)):
        above = above | load_plane(excess, d)
    repaid = real & drop & above
    carry = (real & ~calm) | repaid
    for d in range(len(excess)):
        digit = load_plane(excess, d)
        store_plane(excess, d, digit ^ carry)
        carry = carry & (digit ^ repaid)  # a borrow passes a 0, and a carry a 1
    carry = real & drop & ~above
    for d in range(len(gain)):
        digit = load_plane(gain, d)
        store_plane(gain, d, digit ^ carry)
        carry = carry & digit


@kernel
def targets_in_planes(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    masks: Array,
    column: Array,
    out: Array,
    excess: Array,
    gain: Array,
    free: FreeEnds,
) -> None:
    """Put one target in each bit of a plane, and compute a cell at a time."""
    used = masks.shape[1] - 1
    for batch in range(out.shape[1]):
        strips = fill_planes(masks, table, ys, batch_of(order, batch, PLANE_BITS))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            for counter in (excess, gain):
                for d in range(len(counter)):
                    store_plane(counter, d, 0)
            zero = load_plane(gain, 0)
            for i in range(len(x)):
                store_plane(column, (i, 0), ~zero)
                store_plane(column, (i, 1), zero)
            for s in range(strips):
                calm, drop = plane_strip(x, masks, s, column, ~zero if free.start else zero, zero)
                _follow(excess, gain, load_plane(masks, (s, used, 0)), calm[0], drop[0])
                _follow(excess, gain, load_plane(masks, (s, used, 1)), calm[1], drop[1])
                _follow(excess, gain, load_plane(masks, (s, used, 2)), calm[2], drop[2])
                _follow(excess, gain, load_plane(masks, (s, used, 3)), calm[3], drop[3])
            for bit in range(WORD_BITS):
                lost = zero if free.end else read_counter(excess, bit, zero)
                store_plane(out, (row, batch, bit), read_counter(gain, bit, zero) - lost)
