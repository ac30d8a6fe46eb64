"""Real costs in lanes, as in `_band`, with free ends.

If `swapped`, the sources are in the lanes and the rows are a target's. The free ends are then
those of the first and the last column.
"""

from __future__ import annotations

from ...core._options import FreeEnds
from ...runtime._arrays import Array
from ...runtime._jit import kernel
from ...runtime._simd import load, store
from .._encoding import Strings
from .._lanes import batch_of, fill_profile
from ._band import cross_strip, first_column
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
