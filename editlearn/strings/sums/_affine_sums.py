"""The sum over all alignments with affine gaps, scaled as in `_sums`.

F sums all alignments, X those that end in a deletion and Y those that end in an insertion. With
``w = exp(-gap_open)``, a run opens from F - X, so that no alignment is counted twice:

    X[i, j] = w F[i-1, j] + (1 - w) X[i-1, j]
    Y[i, j] = w F[i, j-1] + (1 - w) Y[i, j-1]
    F[i, j] = odds[x_i, y_j] F[i-1, j-1] + X[i, j] + Y[i, j]

F never falls by more than a factor of w, so it cannot underflow. Between blocks, a `row` holds
F[j-1] / F[j] and X[j] / F[j], and its `flow` the derivatives of the result in ln F and in X / F.
"""

from __future__ import annotations

import numpy as np

from ...core._options import FreeEnds
from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf
from ...runtime._simd import fma, load, splat, store
from .._encoding import Strings
from .._lanes import STRIP, batch_of, fill_profile
from ..weighted._pairs import longest, string
from ._strip_sums import STRIPS_UNSCALED, log_of_last
from ._sum_ends import count_leading_runs, free_start, logs_of_ends, share_ends
from ._sums import BLOCK, Tally, add_substitutions, fill_odds

_F, _X, _Y = 0, 1, 2
_RATIO = 2  # where a block's first row keeps its ratios, as nothing reads Y there


@leaf
def _forward(slots: Array, odds: Array, w: float, n: int, row: Array, f: Array) -> float:
    """Fill one block, move `row` to its end, and return ln of the growth of F[n].

    If `f` has only two rows, the second is overwritten in place.
    """
    v = 1 - w
    for j in range(n + 1):
        f[0, j, _F], f[0, j, _X], f[0, j, _RATIO] = 1.0, row[1, j], row[0, j]
    for i in range(len(slots)):
        up, here = min(i, len(f) - 1), min(i + 1, len(f) - 1)
        a, corner, across = slots[i], f[up, 0, _F], 0.0
        rest = f[here, 0, _F] = f[here, 0, _X] = w * corner + v * f[up, 0, _X]
        f[here, 0, _Y] = 0.0
        for j in range(n):
            r, above = f[0, j + 1, _RATIO], f[up, j + 1, _F]
            down = fma(w, above, v * f[up, j + 1, _X])
            across = fma(r, across, r * w * rest)
            rest = fma(r * odds[a, j], corner, down)  # F - Y
            f[here, j + 1, _F] = rest + across
            f[here, j + 1, _X], f[here, j + 1, _Y] = down, across
            corner = above
    last, before = min(len(slots), len(f) - 1), 0.0
    for j in range(n + 1):
        inverse = 1 / f[last, j, _F]
        row[0, j], row[1, j] = row[0, j] * before * inverse, f[last, j, _X] * inverse
        before = f[last, j, _F]
    return np.log(before)


@leaf
def _backward(
    slots: Array, odds: Array, w: float, n: int, flow: Array, f: Array, used: Array, deleted: Array
) -> float:
    """Carry `flow` up through one block, and return the expected number of openings.

    Substitutions add up in `used`, insertions in its row 0, and deletions by slot in `deleted`.
    """
    v, opened = 1 - w, 0.0
    for column in range(n + 1):
        inverse = 1 / f[len(slots), column, _F]
        flow[0, column] *= inverse
        flow[1, column] *= inverse
    for i in range(len(slots) - 1, -1, -1):
        a = slots[i]
        sideways = diagonal = deletions = 0.0  # the first two come from the column to the right
        for step in range(n):
            j, k = np.uintp(n - step), np.uintp(n - step - 1)
            r, d_y = f[0, j, _RATIO], flow[0, j] + sideways
            d_f = fma(w, sideways, flow[0, j])
            d_x = d_f + flow[1, j]
            flow[0, j], flow[1, j] = fma(w, d_x, diagonal), v * d_x
            sideways, diagonal = r * d_y, d_f * r * odds[a, k]
            used[a, k] = fma(diagonal, f[i, k, _F], used[a, k])
            used[0, k] = fma(d_y, f[i + 1, j, _Y], used[0, k])
            deletions = fma(d_x, f[i + 1, j, _X], deletions)
            opened += fma(
                d_x, f[i, j, _F] - f[i, j, _X], sideways * (f[i + 1, k, _F] - f[i + 1, k, _Y])
            )
        d_x = flow[0, 0] + w * sideways + flow[1, 0]
        flow[0, 0], flow[1, 0] = fma(w, d_x, diagonal), v * d_x
        deleted[a] += deletions + d_x * f[i + 1, 0, _X]
        opened += d_x * (f[i, 0, _F] - f[i, 0, _X])
    return w * opened


@helper
def _scratch(height: int, width: int, code_count: int, counting: bool) -> tuple[Array, ...]:
    distinct = min(height, code_count) + 1
    blocks, rows = (height // BLOCK + 1, BLOCK + 1) if counting else (1, 2)
    return (
        np.zeros(code_count, np.intp),
        np.empty(height + 1, np.intp),
        np.empty((distinct, width)),
        np.empty((blocks, rows, width + 1, 3)),
        np.empty((distinct if counting else 0, width)),
        np.empty(distinct),
    )


@leaf
def _descend(
    x: Array, y: Array, weights: Table, w: float, row: Array, scratch: tuple[Array, ...]
) -> tuple[float, int]:
    """Move `row` down past x; return ln of the growth of its last F, and the rows of odds."""
    seen, slots, odds, tables, _, _ = scratch
    distinct, growth = fill_odds(x, y, weights, seen, slots, odds), 0.0
    for block in range((len(x) + BLOCK - 1) // BLOCK):
        part = slots[BLOCK * block : min(BLOCK * (block + 1), len(x))]
        growth += _forward(part, odds, w, len(y), row, tables[block % len(tables)])
    return growth, distinct


@leaf
def _ascend(
    x: Array,
    y: Array,
    w: float,
    distinct: int,
    flow: Array,
    tally: Tally,
    scratch: tuple[Array, ...],
) -> None:
    """Carry `flow` up through the tables that `_descend` left, and add the edits."""
    _, slots, odds, tables, used, deleted = scratch
    m, n, counts, last = len(x), len(y), tally.edits, len(tally.edits) - 1
    for slot in range(distinct + 1):
        deleted[slot] = 0.0
        for j in range(n):
            used[slot, j] = 0.0
    for block in range((m + BLOCK - 1) // BLOCK - 1, -1, -1):
        part = slots[BLOCK * block : min(BLOCK * (block + 1), m)]
        tally.openings[0] += _backward(part, odds, w, n, flow, tables[block], used, deleted)
    add_substitutions(x, y, slots, used, counts)
    for i in range(m):
        counts[min(x[i], last), EMPTY] += deleted[slots[i]]
        deleted[slots[i]] = 0.0
    for j in range(n):
        counts[EMPTY, min(y[j], last)] += used[0, j]


@leaf
def _count_first_run(y: Array, flow: Array, tally: Tally) -> None:
    """Count the one run of insertions by which the `flow` of row 0 gets to a fixed start."""
    inserted = 0.0
    for j in range(len(y) - 1, -1, -1):
        inserted += flow[0, j + 1]
        tally.edits[EMPTY, min(y[j], len(tally.edits) - 1)] += inserted
    tally.openings[0] += inserted


@kernel
def scaled_rows(
    x: Array,
    y: Array,
    weights: Table,
    w: float,
    code_count: int,
    row: Array,
    flow: Array,
    tally: Tally,
) -> float:
    """Move `row` down past x, and return ln of the growth of its last F; not finite on overflow.

    If the `tally` counts, also carry `flow` back up, and add the edits.
    """
    scratch = _scratch(len(x), len(y), code_count, len(tally.edits) > 0)
    growth, distinct = _descend(x, y, weights, w, row, scratch)
    if len(tally.edits) and np.isfinite(growth):
        _ascend(x, y, w, distinct, flow, tally, scratch)
    return growth


@kernel
def scaled_sums(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    weights: Table,
    w: float,
    code_count: int,
    factors: Array,
    tally: Tally,
    free: FreeEnds | None,
) -> Array:
    """Return ln F[m, n] of each pair, and add ``factors[k]`` times its edits to the `tally`."""
    width, counts = longest(ys, second), tally.edits
    scratch = _scratch(longest(xs, first), width, code_count, len(counts) > 0)
    out, row, flow = np.empty(len(first)), np.empty((2, width + 1)), np.empty((2, width + 1))
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        n = len(y)
        for j in range(n + 1):
            row[0, j], row[1, j] = 1 / w if j == 1 else 1.0, 0.0
            flow[0, j], flow[1, j] = factors[k] if j == n else 0.0, 0.0
        first_log = np.log(w) if n else 0.0
        if free is not None:
            p = np.empty(n)
            for j in range(n):
                p[j] = lookup(weights, EMPTY, y[j])
            first_log = free_start(p, w, row) if free.start else first_log
        growth, distinct = _descend(x, y, weights, w, row, scratch)
        out[k] = growth + first_log
        if free is not None and free.end:
            out[k] += share_ends(logs_of_ends(p, row), factors[k], flow)
        if not len(counts) or not np.isfinite(out[k]):
            continue
        _ascend(x, y, w, distinct, flow, tally, scratch)
        if free is not None and free.start:
            count_leading_runs(y, p, w, flow, tally)
        else:
            _count_first_run(y, flow, tally)
    return out


@kernel
def log_sums(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    bottom: Array,
    w: float,
    stop: Array,
) -> None:
    """Compute ln(F[m, n] / w) as `_strip_sums.log_sums` does, with Y in ``column[i, 2]``."""
    for batch in range(out.shape[1]):
        members = batch_of(order, batch, column.shape[2])
        strips = fill_profile(profile, table, ys, members)
        for row in range(len(rows)):
            x = string(xs, rows[row])
            one, opens, stays = splat(column, 1), splat(column, w), splat(column, 1 - w)
            for i in range(len(x)):
                store(column, (i, 0), one)
                store(column, (i, 1), one)
                store(column, (i, 2), 0)
            for s in range(strips):
                if stop[0]:
                    return
                if s and s % STRIPS_UNSCALED == 0:
                    above = one
                    for i in range(len(x)):
                        value = load(column, (i, 0))
                        inverse = one / value
                        store(column, (i, 0), one)
                        store(column, (i, 1), load(column, (i, 1)) * above * inverse)
                        store(column, (i, 2), load(column, (i, 2)) * inverse)
                        above = value
                corner = one if s else one / opens
                f0 = f1 = f2 = f3 = one
                d0 = d1 = d2 = d3 = splat(column, 0)
                for i in range(len(x)):
                    a = np.uintp(x[i])
                    left, ratio = load(column, (i, 0)), load(column, (i, 1))
                    opening, staying = opens * ratio, stays * ratio
                    d0, d1 = fma(opening, f0, staying * d0), fma(opening, f1, staying * d1)
                    d2, d3 = fma(opening, f2, staying * d2), fma(opening, f3, staying * d3)
                    f3 = fma(load(profile, (s, a, 3)) * ratio, f2, d3)
                    f2 = fma(load(profile, (s, a, 2)) * ratio, f1, d2)
                    f1 = fma(load(profile, (s, a, 1)) * ratio, f0, d1)
                    f0 = fma(load(profile, (s, a, 0)) * ratio, corner, d0)
                    run = fma(opens, left, stays * load(column, (i, 2)))
                    f0, run = f0 + run, fma(opens, f0, run)
                    f1, run = f1 + run, fma(opens, f1, run)
                    f2, run = f2 + run, fma(opens, f2, run)
                    f3 = f3 + run
                    store(column, (i, 0), f3)
                    store(column, (i, 2), run)
                    corner = left
                store(bottom, STRIP * s, f0)
                store(bottom, STRIP * s + 1, f1)
                store(bottom, STRIP * s + 2, f2)
                store(bottom, STRIP * s + 3, f3)
            for lane in range(len(members)):
                n = ys.offsets[members[lane] + 1] - ys.offsets[members[lane]]
                out[row, batch, lane] = log_of_last(bottom, n, lane) if n + len(x) else -np.log(w)
