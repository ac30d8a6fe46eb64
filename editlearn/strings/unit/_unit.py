"""Unit costs for many sources against many targets, bit-parallel in two ways.

The arguments are those of `strings._lanes`, except that `table` maps a target code to the source
code of the same symbol, or to 0. The bits have the meanings that `_bits` gives them. The
result is ``len(x) + len(y) - distance``, at most twice the shorter length, in 16 bits.
"""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import (
    PLANE_BYTES,
    Vector,
    load,
    load_plane,
    popcount,
    splat,
    store,
    store_plane,
)
from .._encoding import Strings
from .._lanes import STRIP, batch_of
from ..weighted._pairs import longest, string
from ._bits import advance

WORD_BITS = 16
PLANE_BITS = 8 * PLANE_BYTES
_PLANE_WORDS = PLANE_BITS // WORD_BITS


@helper
def fill_words(masks: Array, table: Array, ys: Strings, members: Array) -> int:
    """Mark where each symbol is in a batch, and last what is not padding; return the words."""
    used, words = masks.shape[1] - 1, (longest(ys, members) + WORD_BITS - 1) // WORD_BITS
    masks[:words] = 0
    for lane in range(len(members)):
        y = string(ys, members[lane])
        for j in range(len(y)):
            masks[j // WORD_BITS, table[y[j]], lane] |= 1 << (j % WORD_BITS)
            masks[j // WORD_BITS, used, lane] |= 1 << (j % WORD_BITS)
    return words


@kernel
def by_words(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    masks: Array,
    carries: Array,
    out: Array,
) -> None:
    """Use Myers' recurrence, on 16 symbols of each target at a time.

    Narrow words cost no more a bit than wide ones, and waste less on padding.
    """
    used, top = masks.shape[1] - 1, WORD_BITS - 1
    for batch in range(out.shape[1]):
        words = fill_words(masks, table, ys, batch_of(order, batch, masks.shape[2]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            zero = saving = splat(masks, 0)
            for word in range(words):
                rise, fall = ~zero, zero
                if words == 1:
                    for a in x:
                        rise, fall, _, _, _ = advance(load(masks, (0, a)), rise, fall, zero, zero)
                else:
                    for i in range(len(x)):
                        calm = load(carries, (i, 0)) if word else zero
                        drop = load(carries, (i, 1)) if word else zero
                        matches = load(masks, (word, x[i]))
                        rise, fall, calm, drop, _ = advance(matches, rise, fall, calm, drop)
                        store(carries, (i, 0), calm >> top)
                        store(carries, (i, 1), drop >> top)
                real = load(masks, (word, used))
                saving = saving + popcount(real & ~rise) + popcount(real & fall)
            store(out, (row, batch), saving)


@helper
def _cell(
    matches: Vector, rise: Vector, fall: Vector, calm: Vector, drop: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Turn the steps into a cell, from its left and from above, into the steps out of it."""
    level = matches | drop | fall
    return drop | (calm & ~level), level & ~calm, (level | rise) & ~fall, level & rise


@helper
def fill_planes(masks: Array, table: Array, ys: Strings, members: Array) -> int:
    """Do as `fill_words` does, with a target in each bit; return the strips."""
    used, strips = masks.shape[1] - 1, (longest(ys, members) + STRIP - 1) // STRIP
    masks[:strips] = 0
    for lane in range(len(members)):
        y, word, bit = string(ys, members[lane]), lane % _PLANE_WORDS, lane // _PLANE_WORDS
        for j in range(len(y)):
            masks[j // STRIP, table[y[j]], j % STRIP, word] |= 1 << bit
            masks[j // STRIP, used, j % STRIP, word] |= 1 << bit
    return strips


@helper
def plane_strip(
    x: Array, masks: Array, s: int, column: Array, calm: Vector, drop: Vector
) -> tuple[tuple[Vector, ...], tuple[Vector, ...]]:
    """Move a column across strip `s`, and the steps along its top to its foot."""
    c0 = c1 = c2 = c3 = calm
    d0 = d1 = d2 = d3 = drop
    for i in range(len(x)):
        a = np.uintp(x[i])
        rise, fall = load_plane(column, (i, 0)), load_plane(column, (i, 1))
        rise, fall, c0, d0 = _cell(load_plane(masks, (s, a, 0)), rise, fall, c0, d0)
        rise, fall, c1, d1 = _cell(load_plane(masks, (s, a, 1)), rise, fall, c1, d1)
        rise, fall, c2, d2 = _cell(load_plane(masks, (s, a, 2)), rise, fall, c2, d2)
        rise, fall, c3, d3 = _cell(load_plane(masks, (s, a, 3)), rise, fall, c3, d3)
        store_plane(column, (i, 0), rise)
        store_plane(column, (i, 1), fall)
    return (c0, c1, c2, c3), (d0, d1, d2, d3)


@helper
def read_counter(counter: Array, bit: int, zero: Vector) -> Vector:
    """Return the numbers that one bit of each word of a counter spells."""
    total = zero
    for d in range(len(counter) - 1, -1, -1):
        total = total + total + ((load_plane(counter, d) >> bit) & 1)
    return total


@helper
def _tally(counter: Array, real: Vector, calm: Vector, drop: Vector) -> None:
    """Add 1 where a step is calm and 1 more where it drops, to a counter of a plane a digit."""
    one, digit = real & calm & ~drop, load_plane(counter, 0)
    store_plane(counter, 0, digit ^ one)
    carry = (digit & one) | (real & drop)
    for d in range(1, len(counter)):
        digit = load_plane(counter, d)
        store_plane(counter, d, digit ^ carry)
        carry = digit & carry


@kernel
def by_planes(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    masks: Array,
    column: Array,
    out: Array,
    counter: Array,
) -> None:
    """Put one target in each *bit* of a plane, and compute a cell at a time.

    A cell of 256 targets takes 8 logical operations, where Myers' recurrence takes 20, as no
    carry or shift crosses between bits. The price is that the 256 are padded to one length.
    """
    used, digits = masks.shape[1] - 1, len(counter)
    for batch in range(out.shape[1]):
        strips = fill_planes(masks, table, ys, batch_of(order, batch, PLANE_BITS))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            for d in range(digits):
                store_plane(counter, d, 0)
            zero = load_plane(counter, 0)
            for i in range(len(x)):
                store_plane(column, (i, 0), ~zero)
                store_plane(column, (i, 1), zero)
            for s in range(strips):
                calm, drop = plane_strip(x, masks, s, column, zero, zero)
                _tally(counter, load_plane(masks, (s, used, 0)), calm[0], drop[0])
                _tally(counter, load_plane(masks, (s, used, 1)), calm[1], drop[1])
                _tally(counter, load_plane(masks, (s, used, 2)), calm[2], drop[2])
                _tally(counter, load_plane(masks, (s, used, 3)), calm[3], drop[3])
            for bit in range(WORD_BITS):
                store_plane(out, (row, batch, bit), read_counter(counter, bit, zero))
