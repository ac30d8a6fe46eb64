"""Real costs in lanes, laid out as in `strings._lanes`, and only within a band (after Ukkonen)."""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel
from ...runtime._simd import Vector, load, splat, store
from .._encoding import Strings
from .._lanes import STRIP, batch_of, fill_profile
from ._pairs import string

_STRIPS_A_BAND = 8
_SHORTEST_BANDED = 40


@helper
def _reach(budget: float, surplus: int, out: float, back: float, most: int) -> int:
    """Return how many diagonals a path can stray to one side within `budget`, up to `most`.

    Each step away costs at least `out` and each step back `back`. The path ends `surplus`
    diagonals to that side.
    """
    steps = (budget + surplus * back) / (out + back)
    return max(int(max(steps, 0.0)) + 1, surplus) if steps < most else most


@helper
def _lowest(column: Array, first: int, last: int, j: int, slope: float) -> float:
    """Return the least ``E[i, j] + slope * (i - j)`` of any lane; the last vector is scratch."""
    lowest = splat(column, np.inf)
    for i in range(first, last + 1):
        lowest = min(lowest, load(column, i) + slope * (i - j))
    store(column, len(column) - 1, lowest)
    least = np.inf
    for value in column[-1]:
        least = min(least, value)
    return least


@helper
def _strip(
    x: Array,
    delete: Array,
    profile: Array,
    s: int,
    first: int,
    last: int,
    column: Array,
    flat_top: bool,
) -> Vector:
    insert0, insert1 = load(profile, (s, EMPTY, 0)), load(profile, (s, EMPTY, 1))
    insert2, insert3 = load(profile, (s, EMPTY, 2)), load(profile, (s, EMPTY, 3))
    corner = load(column, first)
    e0 = corner + insert0
    e1 = e0 + insert1
    e2 = e1 + insert2
    e3 = e2 + insert3
    if flat_top:
        e0 = e1 = e2 = e3 = corner
    store(column, first, e3)
    for i in range(first, last):
        a = np.uintp(x[np.uintp(i)])
        gap, left = splat(column, delete[a]), load(column, i + 1)
        n0 = min(min(corner + load(profile, (s, a, 0)), e0 + gap), left + insert0)
        n1 = min(min(e0 + load(profile, (s, a, 1)), e1 + gap), n0 + insert1)
        n2 = min(min(e1 + load(profile, (s, a, 2)), e2 + gap), n1 + insert2)
        n3 = min(min(e2 + load(profile, (s, a, 3)), e3 + gap), n2 + insert3)
        store(column, i + 1, n3)
        corner, e0, e1, e2, e3 = left, n0, n1, n2, n3
    return min(min(e0, e1), min(e2, e3))


@helper
def _affine_strip(
    x: Array,
    delete: Array,
    profile: Array,
    s: int,
    first: int,
    last: int,
    column: Array,
    affine: tuple[Array, Array],
    flat_top: bool,
) -> Vector:
    """Do as `_strip` does, with X of each column in `d0` to `d3`, and Y carried along the row."""
    first_delete, runs = affine
    opening = profile.shape[1] - 1
    insert0, open0 = load(profile, (s, EMPTY, 0)), load(profile, (s, opening, 0))
    insert1, open1 = load(profile, (s, EMPTY, 1)), load(profile, (s, opening, 1))
    insert2, open2 = load(profile, (s, EMPTY, 2)), load(profile, (s, opening, 2))
    insert3, open3 = load(profile, (s, EMPTY, 3)), load(profile, (s, opening, 3))
    corner = load(column, first)
    e0 = min(load(runs, first) + insert0, corner + open0)
    e1 = e0 + insert1
    e2 = e1 + insert2
    e3 = e2 + insert3
    if flat_top:
        e0 = e1 = e2 = e3 = corner
    store(column, first, e3)
    store(runs, first, e3)
    d0 = d1 = d2 = d3 = splat(column, np.inf)
    for i in range(first, last):
        a = np.uintp(x[np.uintp(i)])
        gap, first_gap = splat(column, delete[a]), splat(column, first_delete[a])
        left, run = load(column, i + 1), load(runs, i + 1)
        d0, run = min(d0 + gap, e0 + first_gap), min(run + insert0, left + open0)
        n0 = min(min(corner + load(profile, (s, a, 0)), d0), run)
        d1, run = min(d1 + gap, e1 + first_gap), min(run + insert1, n0 + open1)
        n1 = min(min(e0 + load(profile, (s, a, 1)), d1), run)
        d2, run = min(d2 + gap, e2 + first_gap), min(run + insert2, n1 + open2)
        n2 = min(min(e1 + load(profile, (s, a, 2)), d2), run)
        d3, run = min(d3 + gap, e3 + first_gap), min(run + insert3, n2 + open3)
        n3 = min(min(e2 + load(profile, (s, a, 3)), d3), run)
        store(column, i + 1, n3)
        store(runs, i + 1, run)
        corner, e0, e1, e2, e3 = left, n0, n1, n2, n3
    return min(min(e0, e1), min(e2, e3))


@helper
def cross_strip(
    x: Array,
    delete: Array,
    profile: Array,
    s: int,
    first: int,
    last: int,
    column: Array,
    affine: tuple[Array, Array] | None,
    flat_top: bool,
) -> Vector:
    """Move rows `first` to `last` of the column across strip `s`; return the last one's least E.

    Along the first of them insertions add up, unless it is the `flat_top` of a free start.
    """
    if affine is None:
        return _strip(x, delete, profile, s, first, last, column, flat_top)
    return _affine_strip(x, delete, profile, s, first, last, column, affine, flat_top)


@helper
def first_column(
    x: Array, delete: Array, below: int, column: Array, affine: tuple[Array, Array] | None
) -> None:
    """Set column 0, down to the band's edge `below`."""
    edge = splat(column, 0)
    store(column, 0, edge)
    for i in range(len(x)):
        gap = delete[np.uintp(x[i])]
        if affine is not None:
            gap = gap if i else affine[0][np.uintp(x[i])]
        edge = edge + (gap if i < below else np.inf)
        store(column, i + 1, edge)
    if affine is not None:
        for i in range(len(x) + 1):
            store(affine[1], i, np.inf)


@helper
def _sweep(
    x: Array,
    delete: Array,
    profile: Array,
    widths: tuple[int, int],
    gaps: tuple[float, float],
    limit: float,
    column: Array,
    affine: tuple[Array, Array] | None,
) -> None:
    """Fill the band that paths of at most `limit` can reach, and end in ``column[len(x)]``.

    `widths` are the least and greatest length of the targets, and `gaps` the least costs of a
    deletion and an insertion. The band narrows as the paths use up their budget.
    """
    m, (narrow, wide), (down, across) = len(x), widths, gaps
    below, above = _reach(limit, m - narrow, down, across, m), wide
    first_column(x, delete, below, column, affine)
    first = last = 0
    for s in range((wide + STRIP - 1) // STRIP):
        j = STRIP * s
        if s and s % _STRIPS_A_BAND == 0 and limit < np.inf:
            spent = _lowest(column, first, last, j, -down), _lowest(column, first, last, j, across)
            below = _reach(limit - spent[0], m - narrow, down, across, below)
            above = _reach(limit - spent[1], wide - m, across, down, above)
        first, last = max(j - above, first), max(min(j + STRIP + below, m), last)
        cross_strip(x, delete, profile, s, first, last, column, affine, False)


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
    gaps: tuple[float, float],
    affine: tuple[Array, Array] | None,
) -> None:
    """Compute the edit distance. Padding is free to insert and cannot be substituted.

    Each sweep has a limit, guessed from the results so far. A result within the limit is exact;
    any other is an upper bound, and so a safe limit for a second sweep. For affine gaps,
    `affine` holds the cost of each deletion that opens a run, and a column for Y.
    """
    rate = np.inf  # the cost a symbol, beyond the gaps that the lengths force
    for batch in range(out.shape[1]):
        members = batch_of(order, batch, column.shape[1])
        fill_profile(profile, table, ys, members)
        narrow, wide = len(string(ys, members[0])), len(string(ys, members[-1]))
        for row in range(len(rows)):
            x = string(xs, rows[row])
            m, size = len(x), min(len(x), wide)
            forced = max((m - narrow) * gaps[0], (wide - m) * gaps[1], 0.0)
            limit = forced + rate * size if size >= _SHORTEST_BANDED else np.inf
            while True:
                _sweep(x, delete, profile, (narrow, wide), gaps, limit, column, affine)
                worst = 0.0
                for lane in range(len(members)):
                    worst = max(worst, column[m, lane])
                if worst <= limit:
                    break
                limit = worst * 1.001
            if size >= _SHORTEST_BANDED:
                rate = max(1.05 * (worst - forced) / size, 0.99 * rate if rate < np.inf else 0.0)
            store(out, (row, batch), load(column, m))
