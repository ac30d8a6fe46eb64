"""Whole costs in lanes of 8 or 16 bits, laid out as in `strings._lanes`.

H is what the best alignment saves against deleting all and inserting all. With
``table = max(0, delete + insert - substitute)``,

    H[i, j] = max(H[i-1, j], H[i, j-1], H[i-1, j-1] + table[x_i, y_j])

Only the steps of H down a column and along a row are kept. They lie between 0 and the table's
maximum, so no length can overflow a lane.

With affine gaps (after Suzuki and Kasahara 2018), H falls by q where a run opens. Each step is
then kept with q added, and the table with 2q. The state of a run is what it would save, from 0
to q, by going on and not opening anew. The table's last row is q for padding, which so never opens
a run, and passes the column before it on unchanged.
"""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import Vector, add_to, load, splat, store, widen
from .._encoding import Strings
from .._ends import ends_free, follow, starts_free
from .._lanes import STRIP, batch_of, fill_profile
from ._pairs import string

Four = tuple[Vector, ...]  # a vector for each column of a strip


@helper
def _across(profile: Array, s: int, a: int | np.uintp) -> Four:
    return (
        load(profile, (s, a, 0)),
        load(profile, (s, a, 1)),
        load(profile, (s, a, 2)),
        load(profile, (s, a, 3)),
    )


@helper
def _linear_strip(x: Array, profile: Array, s: int, column: Array, top: Four) -> Four:
    """Move the steps down a column across strip `s`, and those along its `top` to its foot."""
    along0, along1, along2, along3 = top
    for i in range(len(x)):
        saving, down = _across(profile, s, np.uintp(x[i])), load(column, i)
        best = max(max(saving[0], along0), down)
        down, along0 = best - along0, best - down
        best = max(max(saving[1], along1), down)
        down, along1 = best - along1, best - down
        best = max(max(saving[2], along2), down)
        down, along2 = best - along2, best - down
        best = max(max(saving[3], along3), down)
        down, along3 = best - along3, best - down
        store(column, i, down)
    return along0, along1, along2, along3


@helper
def _affine_cell(
    saving: Vector, q: Vector, down: Vector, inserting: Vector, along: Vector, deleting: Vector
) -> Four:
    """Turn the step and the run that enter a cell from each side into those that leave it."""
    from_above, from_left = along + deleting, down + inserting
    best = max(max(saving, from_above), from_left)
    above_by, left_by = best - from_above, best - from_left
    return best - along, max(q, left_by) - left_by, best - down, max(q, above_by) - above_by


@helper
def _affine_strip(
    x: Array, profile: Array, s: int, column: Array, top: Four, runs: Array, q: Vector
) -> Four:
    """Do as `_linear_strip` does. `runs` has the runs of insertions that reach the column."""
    along0, along1, along2, along3 = top
    run0 = run1 = run2 = run3 = splat(column, 0)
    padding = _across(profile, s, profile.shape[1] - 1)
    for i in range(len(x)):
        saving, down, run = _across(profile, s, np.uintp(x[i])), load(column, i), load(runs, i)
        down, run, along0, run0 = _affine_cell(
            saving[0], q, down, max(run, padding[0]), along0, run0
        )
        down, run, along1, run1 = _affine_cell(
            saving[1], q, down, max(run, padding[1]), along1, run1
        )
        down, run, along2, run2 = _affine_cell(
            saving[2], q, down, max(run, padding[2]), along2, run2
        )
        down, run, along3, run3 = _affine_cell(
            saving[3], q, down, max(run, padding[3]), along3, run3
        )
        store(column, i, down)
        store(runs, i, run)
    return along0, along1, along2, along3


@kernel
def savings(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    rises: Array,
    q: int,
    runs: Array | None,
    free: FreeEnds | None,
    swapped: bool,
) -> None:
    """Compute how far the distance lies below the cost of a border, modulo 2^32.

    That border is the first column, and without free ends every symbol of the lanes too. If the
    ends are free and `swapped`, the targets are the rows, and the border is the first row.

    A step of the edit distance E is the symbol's *rise*, its gap plus q, less the step kept. So E
    is flat at a free start if each step is its rise. Those of the columns are row `EMPTY` of the
    table. Only affine gaps have `runs`.
    """
    level, zero = splat(column, q), splat(column, 0)
    flat_top, flat_left = starts_free(free) and not swapped, starts_free(free) and swapped
    for batch in range(out.shape[1]):
        strips = fill_profile(profile, table, ys, batch_of(order, batch, column.shape[1]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            for i in range(len(x)):
                store(column, i, rises[np.uintp(x[i])] if flat_left else q if i else 0)
                if runs is not None:
                    store(runs, i, 0)
            excess = gain = widen(zero)
            for s in range(strips):
                rise = _across(profile, s, EMPTY)
                if runs is None:
                    top = rise if flat_top else (zero, zero, zero, zero)
                    along = _linear_strip(x, profile, s, column, top)
                else:
                    first = level if s else load(profile, (0, len(table) - 1, 0))
                    top = rise if flat_top else (first, level, level, level)
                    along = _affine_strip(x, profile, s, column, top, runs, level)
                if free is None:
                    gain = (
                        gain + widen(along[0]) + widen(along[1]) + widen(along[2]) + widen(along[3])
                    )
                elif not swapped:
                    excess, gain = follow(excess, gain, widen(rise[0]), widen(along[0]))
                    excess, gain = follow(excess, gain, widen(rise[1]), widen(along[1]))
                    excess, gain = follow(excess, gain, widen(rise[2]), widen(along[2]))
                    excess, gain = follow(excess, gain, widen(rise[3]), widen(along[3]))
            if free is None:
                gain = gain - q * STRIP * strips
            elif swapped:
                for i in range(len(x)):
                    step = widen(splat(column, rises[np.uintp(x[i])]))
                    excess, gain = follow(excess, gain, step, widen(load(column, i)))
            add_to(out, (row, batch), gain if ends_free(free) else gain - excess)
