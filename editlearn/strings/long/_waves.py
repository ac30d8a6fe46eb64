"""One long pair in vectors: a stripe of rows at a time, swept by a wavefront.

Each lane owns a few consecutive rows of the stripe, the last lane the top ones. A lane works one
column behind the lane above, whose previous result is thus the cell that it needs: at step t,
lane k is in column ``t + k - (LANES - 1)``. Lane 0 writes the row that the next stripe reads.

Both kernels take `top`, the values of the row above x in its first columns, and fill the cells
with ``low <= j - i <= high``, and some beside them. Each value is the cost of some path, and is
exact if a cheapest path stays in that band. They return the part of the last row that is in it.
"""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import gather, gather_four, lane_count, lane_of, shift_in, splat, window
from ..unit._bits import advance
from ..weighted._trace import widened

_LANES = lane_count(np.float64)
_LAG = _LANES - 1
REAL_STRIPE, UNIT_STRIPE = 4 * _LANES, 64 * _LANES


@kernel
def band(
    row: Array,
    diagonal: int,
    height: int,
    goal: int,
    floor: tuple[float, float, float],
    limit: float,
) -> tuple[float, float, float]:
    """Return the least and greatest ``j - i`` on any path of at most `limit` through a row.

    The row starts on `diagonal`, and paths end `height` rows below it on the diagonal `goal`.
    `floor` has the least costs of a deletion, an insertion and a substitution. The third result
    is a lower bound on all paths; if it is over the limit, the others mean nothing.
    """
    down, across, along = floor
    steps = 1 / (down + across - along)  # how far a unit of cost can stray, and come back
    low, high, best = np.inf, -np.inf, np.inf
    for j in range(len(row)):
        surplus = diagonal + j - goal
        left, right = min(surplus, 0), max(surplus, 0)
        least = row[j] + right * (down - along) - left * across + height * along
        best, slack = min(best, least), limit - least
        if slack >= 0:
            low, high = min(low, left - slack * steps), max(high, right + slack * steps)
    return goal + low, goal + high, best


@helper
def _fill_profile(
    x: Array, y: Array, table: Table, seen: Array, profile: Array, offsets: Array, delete: Array
) -> None:
    """Lay out the costs of one stripe against each symbol of y; `offsets` finds them by column.

    Rows past the end of x are free to delete and cannot be substituted, so they copy the last.
    """
    used = REAL_STRIPE
    for j in range(len(y)):
        b = np.uintp(y[j])
        if not seen[b]:
            seen[b] = used
            for i in range(REAL_STRIPE):
                place = used + 4 * (_LAG - i // 4) + i % 4
                profile[place] = lookup(table, x[i], y[j]) if i < len(x) else np.inf
            used += REAL_STRIPE
        offsets[_LANES + j] = seen[b]
    if len(seen) < len(y):
        for code in range(len(seen)):
            seen[code] = 0
    else:
        for code in y:
            seen[code] = 0
    for i in range(REAL_STRIPE):
        delete[i % 4 * _LANES + _LAG - i // 4] = lookup(table, x[i], EMPTY) if i < len(x) else 0.0


@helper
def _linear(
    row: Array, steps: int, profile: Array, offsets: Array, insert: Array, delete: Array
) -> None:
    gap0, gap1 = window(delete, 0), window(delete, _LANES)
    gap2, gap3 = window(delete, 2 * _LANES), window(delete, 3 * _LANES)
    corner = e0 = e1 = e2 = e3 = splat(row, np.inf)
    for t in range(steps):
        s0, s1, s2, s3 = gather_four(profile, offsets, t)
        gap, above = window(insert, t), shift_in(e3, row[np.uintp(t + _LAG)])
        n0 = min(min(corner + s0, e0 + gap), above + gap0)
        n1 = min(min(e0 + s1, e1 + gap), n0 + gap1)
        n2 = min(min(e1 + s2, e2 + gap), n1 + gap2)
        n3 = min(min(e2 + s3, e3 + gap), n2 + gap3)
        row[np.uintp(t)] = lane_of(n3, 0)
        corner, e0, e1, e2, e3 = above, n0, n1, n2, n3


@helper
def _affine(
    row: Array,
    runs: Array,
    steps: int,
    profile: Array,
    offsets: Array,
    insert: Array,
    delete: Array,
    first_delete: Array,
    gap_open: float,
) -> None:
    """Carry Y of each row in `y0` to `y3`, and X down the column in `run`.

    Opening a deletion straight after another is never cheapest, so `rest`, which is E without
    X, can stand for E there. That keeps E out of the chain that runs down the column.
    """
    gap0, open0 = window(delete, 0), window(first_delete, 0)
    gap1, open1 = window(delete, _LANES), window(first_delete, _LANES)
    gap2, open2 = window(delete, 2 * _LANES), window(first_delete, 2 * _LANES)
    gap3, open3 = window(delete, 3 * _LANES), window(first_delete, 3 * _LANES)
    corner = run = e0 = e1 = e2 = e3 = y0 = y1 = y2 = y3 = splat(row, np.inf)
    for t in range(steps):
        s0, s1, s2, s3 = gather_four(profile, offsets, t)
        gap, above = window(insert, t), shift_in(e3, row[np.uintp(t + _LAG)])
        first = gap + gap_open
        y0, y1 = min(y0 + gap, e0 + first), min(y1 + gap, e1 + first)
        y2, y3 = min(y2 + gap, e2 + first), min(y3 + gap, e3 + first)
        rest0, rest1 = min(corner + s0, y0), min(e0 + s1, y1)
        rest2, rest3 = min(e1 + s2, y2), min(e2 + s3, y3)
        run = min(shift_in(run, runs[np.uintp(t + _LAG)]) + gap0, above + open0)
        e0, run = min(rest0, run), min(run + gap1, rest0 + open1)
        e1, run = min(rest1, run), min(run + gap2, rest1 + open2)
        e2, run = min(rest2, run), min(run + gap3, rest2 + open3)
        e3, corner = min(rest3, run), above
        row[np.uintp(t)], runs[np.uintp(t)] = lane_of(e3, 0), lane_of(run, 0)


@kernel
def real_rows(
    x: Array,
    y: Array,
    table: Table,
    gap_open: float | None,
    seen: Array,
    top: Array,
    low: int,
    high: int,
) -> Array:
    """Fill rows under any costs. `seen` has a zero for each code, and is left so.

    X is right only if the length of x is a multiple of `REAL_STRIPE`.
    """
    m, n = len(x), len(y)
    row = widened(top, _LAG, n + 2 * _LANES)
    insert, offsets = np.empty(n + 2 * _LANES), np.zeros(n + 2 * _LANES, np.intp)
    for j in range(len(insert)):
        insert[j] = lookup(table, EMPTY, y[j - _LANES]) if _LANES <= j < _LANES + n else np.inf
    size = REAL_STRIPE * (min(len(seen), n) + 1)
    profile, delete, first_delete = np.empty(size), np.empty(REAL_STRIPE), np.empty(REAL_STRIPE)
    for k in range(REAL_STRIPE):
        profile[k] = np.inf
    for i in range(0, m, REAL_STRIPE):
        part = x[i : i + REAL_STRIPE]
        start, end = max(i + low, 0), min(i + len(part) + high, n)
        _fill_profile(part, y[start:end], table, seen, profile, offsets, delete)
        steps, gaps = end - start + _LANES, insert[start:]
        if gap_open is None:
            _linear(row[0, start:], steps, profile, offsets, gaps, delete)
        else:
            for k in range(REAL_STRIPE):
                is_real = 4 * (_LAG - k % _LANES) + k // _LANES < len(part)
                first_delete[k] = gap_open + delete[k] if is_real else 0.0
            _affine(
                row[0, start:],
                row[1, start:],
                steps,
                profile,
                offsets,
                gaps,
                delete,
                first_delete,
                gap_open,
            )
    return row[:, _LAG + max(m + low, 0) : _LANES + min(m + high, n)]


@kernel
def unit_rows(x: Array, y: Array, seen: Array, top: Array, low: int, high: int) -> Array:
    """Fill rows under unit costs, with a word of Myers' recurrence in each lane."""
    m, n, top_bit = len(x), len(y), np.uint64(63)
    row = widened(top, 0, n + _LANES + 1)
    offsets = np.zeros(n + 2 * _LANES, np.intp)
    for i in range(0, m, UNIT_STRIPE):
        part = x[i : i + UNIT_STRIPE]
        start, end = max(i + low, 0), min(i + len(part) + high, n)
        masks, used = np.zeros(_LANES * (min(len(seen), len(part)) + 1), np.uint64), 0
        for k in range(len(part)):
            a = np.uintp(part[k])
            if not seen[a]:
                seen[a] = used = used + _LANES
            masks[np.uintp(seen[a] + _LAG - (k >> 6))] |= np.uint64(1) << np.uint64(k & 63)
        for j in range(end - start):
            offsets[_LAG + j] = seen[np.uintp(y[np.uintp(start + j)])]
        for a in part:
            seen[np.uintp(a)] = 0

        # Until its first column a lane is fed steps of -1, which leave it as it starts.
        rise = calm = drop = ~splat(masks, 0)
        fall = splat(masks, 0)
        lag, bit = (len(part) - 1) >> 6, np.uint64((len(part) - 1) & 63)
        values = row[0, start:]
        before = values[0]
        value = values[0] = before + len(part)
        for t in range(end - start + lag):
            above = values[np.uintp(t + 1)]  # inf, beyond the band, reads as a step of +1
            calm_in = shift_in(calm >> top_bit, (above <= before) & (above < np.inf))
            drop_in = shift_in(drop >> top_bit, above < before)
            rise, fall, calm, drop, _ = advance(
                gather(masks, offsets, t), rise, fall, calm_in, drop_in
            )
            before = above
            if t >= lag:
                value += 1 - np.int64(
                    lane_of(((calm >> bit) & 1) + ((drop >> bit) & 1), _LAG - lag)
                )
                values[np.uintp(t + 1 - lag)] = value
    return row[:, max(m + low, 0) : min(m + high, n) + 1]
