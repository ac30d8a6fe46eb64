"""The best local alignment with affine gaps (Smith and Waterman 1981, Gotoh 1982).

    X[i, j] = max(X[i-1, j] - gap, H[i-1, j] - first)     ends in a deletion
    Y[i, j] = max(Y[i, j-1] - gap, H[i, j-1] - first)     ends in an insertion
    H[i, j] = max(H[i-1, j-1] + S[x_i, y_j], X[i, j], Y[i, j], 0)

The score is the greatest H. `gaps` is (first, gap): the penalties of a gap's first symbol, and of
each later one. All kernels take the maximum of these same sums, so they agree to the last bit.
"""

from __future__ import annotations

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, scalar_kernel
from ...runtime._simd import Vector, load, splat, store
from .._encoding import Strings
from .._lanes import batch_of, fill_profile
from ..weighted._pairs import list_steps, longest, pair_steps, string

Gaps = tuple[float, float]


@scalar_kernel(lambda *job: 2 * list_steps(*job))
def best_scores(
    xs: Strings, ys: Strings, first: Array, second: Array, table: Table, gaps: Gaps, stop: Array
) -> Array:
    """Return the score of each pair."""
    scores, row = np.zeros(len(first)), np.empty((longest(ys, second), 2))
    for k in range(len(first)):
        x, y, best = string(xs, first[k]), string(ys, second[k]), 0.0
        for j in range(len(y)):
            row[j, 0] = row[j, 1] = 0.0
        for a in x:
            if stop[0]:
                return scores
            corner = across = 0.0
            for j in range(len(y)):
                down = row[j, 1]
                # A gap never gains by opening where its like ends, so Y need not wait for H.
                here = max(max(corner + lookup(table, a, y[j]), down), 0.0)
                corner, row[j, 0] = row[j, 0], max(here, across)
                row[j, 1] = max(down - gaps[1], row[j, 0] - gaps[0])
                across, best = max(across - gaps[1], here - gaps[0]), max(best, here)
        scores[k] = best
    return scores


@scalar_kernel(lambda *job: 2 * pair_steps(*job))
def best_spans(
    x: Array, y: Array, table: Table, gaps: Gaps, stop: Array
) -> tuple[int, int, int, int]:
    """Return the start and end in x, then in y, of the best alignment that ends first.

    Each value carries the number of the cell where its alignment starts.
    """
    n = len(y)
    values, starts = np.zeros((n, 2)), np.zeros((n, 2), np.int64)
    best, spans = 0.0, (0, 0, 0, 0)
    for i in range(len(x)):
        if stop[0]:
            break
        corner = across = 0.0
        corner_start = across_start = 0
        for j in range(n):
            here, start = corner + lookup(table, x[i], y[j]), corner_start if corner else i * n + j
            if values[j, 1] > here:
                here, start = values[j, 1], starts[j, 1]
            if across > here:
                here, start = across, across_start
            if here > best:
                best, spans = here, (int(start // n), i + 1, int(start % n), j + 1)
            corner, corner_start = values[j, 0], starts[j, 0]
            values[j, 0], starts[j, 0] = max(here, 0.0), start
            values[j, 1], across = values[j, 1] - gaps[1], across - gaps[1]
            if here - gaps[0] >= values[j, 1]:
                values[j, 1], starts[j, 1] = here - gaps[0], start
            if here - gaps[0] >= across:
                across, across_start = here - gaps[0], start
    return spans


@helper
def _cell(
    diagonal: Vector, down: Vector, across: Vector, terms: tuple[Vector, Vector, Vector]
) -> tuple[Vector, Vector, Vector]:
    """Return H, the X of the cell below, and the Y of the cell to the right."""
    first, gap, zero = terms
    here = max(max(max(diagonal, zero), down), across)
    opened = here - first
    return here, max(down - gap, opened), max(across - gap, opened)


@kernel
def best_in_lanes(
    xs: Strings,
    rows: Array,
    ys: Strings,
    order: Array,
    table: Array,
    profile: Array,
    column: Array,
    out: Array,
    constants: Array,
    stop: Array,
) -> None:
    """Compute each score, laid out as in `strings._lanes`. `constants` are first, gap and *zero*.

    Whole lanes have no sign. Every value is raised by zero, which is so high that none falls below
    0, and negative scores wrap around. That needs no saturating arithmetic, which AVX-512 runs at
    half the rate. A lane has overflowed only if its result is within a match of the top.
    """
    zero = splat(column, constants[2])
    terms = splat(column, constants[0]), splat(column, constants[1]), zero
    for batch in range(out.shape[1]):
        strips = fill_profile(profile, table, ys, batch_of(order, batch, column.shape[2]))
        for row in range(len(rows)):
            x, best = string(xs, rows[row]), zero
            for i in range(len(x)):
                store(column, (i, 0), zero)
                store(column, (i, 1), zero)
            for s in range(strips):
                if stop[0]:
                    return
                corner = h0 = h1 = h2 = x0 = x1 = x2 = x3 = zero
                for i in range(len(x)):
                    a = np.uintp(x[i])
                    d0, d1 = corner + load(profile, (s, a, 0)), h0 + load(profile, (s, a, 1))
                    d2, d3 = h1 + load(profile, (s, a, 2)), h2 + load(profile, (s, a, 3))
                    corner, across = load(column, (i, 0)), load(column, (i, 1))
                    h0, x0, across = _cell(d0, x0, across, terms)
                    h1, x1, across = _cell(d1, x1, across, terms)
                    h2, x2, across = _cell(d2, x2, across, terms)
                    h3, x3, across = _cell(d3, x3, across, terms)
                    best = max(best, max(max(h0, h1), max(h2, h3)))
                    store(column, (i, 0), h3)
                    store(column, (i, 1), across)
            store(out, (row, batch), best - zero)
