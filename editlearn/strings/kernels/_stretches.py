"""Real and whole costs in lanes, as in `_band` and `_lanes`, with free ends.

If `swapped`, the sources are in the lanes and the rows are a target's. The free ends are then
those of the first and the last column.
"""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from ...runtime._simd import add_to, load, splat, store, widen
from .._encoding import Strings
from ._band import cross_strip, first_column
from ._ends import follow
from ._lanes import batch_of, fill_profile, savings_strip
from ._pairs import string


@kernel
def real_costs(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    delete: Array,
    affine: tuple[Array, Array] | None,
    free: FreeEnds,
    swapped: bool,
) -> None:
    """Compute the edit distance, over the whole table: a stretch may lie on any diagonal."""
    flat_top = free.start and not swapped
    for batch in range(out.shape[1]):
        strips = fill_profile(profile, table, ys, batch_of(order, batch, column.shape[1]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            m = len(x)
            first_column(x, delete, m, column, affine)
            for i in range(m + 1 if free.start and swapped else 0):
                store(column, i, 0)
            best = load(column, m)
            for s in range(strips):
                best = min(best, cross_strip(x, delete, profile, s, 0, m, column, affine, flat_top))
            if swapped or not free.end:
                best = load(column, m)
                for i in range(m if free.end else 0):
                    best = min(best, load(column, i))
            store(out, (row, batch), best)


@kernel
def integer_savings(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    delete: Array,
    free: FreeEnds,
    swapped: bool,
) -> None:
    """Compute what the best alignment saves against deleting the source.

    Row `EMPTY` of the table holds the insertions. A step along a row of E is an insertion less
    the step of H, so E is flat at a free start if H rises by each insertion; likewise downwards.
    """
    zero = splat(column, 0)
    for batch in range(out.shape[1]):
        strips = fill_profile(profile, table, ys, batch_of(order, batch, column.shape[1]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            for i in range(len(x)):
                store(column, i + 1, delete[np.uintp(x[i])] if free.start and swapped else 0)
            excess = gain = widen(zero)
            for s in range(strips):
                gaps = (
                    load(profile, (s, EMPTY, 0)),
                    load(profile, (s, EMPTY, 1)),
                    load(profile, (s, EMPTY, 2)),
                    load(profile, (s, EMPTY, 3)),
                )
                top = gaps if free.start and not swapped else (zero, zero, zero, zero)
                along = savings_strip(x, profile, s, column, top)
                if not swapped:
                    excess, gain = follow(excess, gain, widen(gaps[0]), widen(along[0]))
                    excess, gain = follow(excess, gain, widen(gaps[1]), widen(along[1]))
                    excess, gain = follow(excess, gain, widen(gaps[2]), widen(along[2]))
                    excess, gain = follow(excess, gain, widen(gaps[3]), widen(along[3]))
            for i in range(len(x) if swapped else 0):
                gap, down = splat(column, delete[np.uintp(x[i])]), load(column, i + 1)
                excess, gain = follow(excess, gain, widen(gap), widen(down))
            add_to(out, (row, batch), gain if free.end else gain - excess)
