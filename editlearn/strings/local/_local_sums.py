"""The sum of the odds of all local alignments (Saigo, Vert, Ueda and Akutsu 2004).

An alignment is a chain of pairs of positions. With O the odds of two symbols, and `gaps` the odds
(first, gap) of a gap's first symbol and of each later one:

    M[i, j] = O[x_i, y_j] (1 + T[i-1, j-1])     ends in a pair
    X[i, j] = M[i-1, j] + gap X[i-1, j]         then deletes
    U[i, j] = M[i, j] + first X[i, j]
    Y[i, j] = U[i, j-1] + gap Y[i, j-1]         then inserts
    T[i, j] = U[i, j] + first Y[i, j]

The sum is that of every M, and 1 for the empty alignment. Deletions come before insertions, so that
each chain counts once. Lanes may overflow. The kernels of one pair cannot: they give each column
a scale of its own, and set it afresh after every `period` rows.
"""

from __future__ import annotations

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf
from ...runtime._simd import Vector, fma, load, splat, store
from .._encoding import Strings
from .._lanes import batch_of, fill_profile
from ..weighted._pairs import longest, string
from ._local import Gaps

# What a row holds for each column, in that column's scale.
_T, _X, _ONE, _RATIO, _SUM, _LOG_SCALE = range(6)
_FIELDS = 6
NATS_A_PERIOD = 500  # the most that a value may grow or shrink before it is scaled again
_NOTHING = -570.0  # a logarithm that adds nothing even then, but gives no slow, subnormal number
_LARGE = 1e30  # a row whose values are all below this keeps its scales


@helper
def _cell(pair: Vector, down: Vector, across: Vector, gaps: Vector) -> tuple[Vector, ...]:
    """Return T, the X of the cell below, and the Y of the cell to the right."""
    first, gap = gaps
    u = fma(first, down, pair)
    return fma(first, across, u), fma(gap, down, pair), fma(gap, across, u)


@helper
def _pair(odds: Vector, corner: Vector) -> Vector:
    return fma(odds, corner, odds)


@kernel
def sums_in_lanes(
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
    """Compute each sum, laid out as in `strings._lanes`; it is not finite on overflow."""
    zero, gaps = splat(column, 0), (splat(column, constants[0]), splat(column, constants[1]))
    for batch in range(out.shape[1]):
        strips = fill_profile(profile, table, ys, batch_of(order, batch, column.shape[2]))
        for row in range(len(rows)):
            x, total = string(xs, rows[row]), splat(column, 1)
            for i in range(len(x)):
                store(column, (i, 0), zero)
                store(column, (i, 1), zero)
            for s in range(strips):
                if stop[0]:
                    return
                corner = t0 = t1 = t2 = x0 = x1 = x2 = x3 = zero
                for i in range(len(x)):
                    a = np.uintp(x[i])
                    m0 = _pair(load(profile, (s, a, 0)), corner)
                    m1 = _pair(load(profile, (s, a, 1)), t0)
                    m2 = _pair(load(profile, (s, a, 2)), t1)
                    m3 = _pair(load(profile, (s, a, 3)), t2)
                    corner, across = load(column, (i, 0)), load(column, (i, 1))
                    t0, x0, across = _cell(m0, x0, across, gaps)
                    t1, x1, across = _cell(m1, x1, across, gaps)
                    t2, x2, across = _cell(m2, x2, across, gaps)
                    t3, x3, across = _cell(m3, x3, across, gaps)
                    total = total + ((m0 + m1) + (m2 + m3))
                    store(column, (i, 0), t3)
                    store(column, (i, 1), across)
            store(out, (row, batch), total)


@leaf
def _start(row: Array, n: int) -> None:
    for j in range(n):
        row[j, _T] = row[j, _X] = row[j, _SUM] = row[j, _LOG_SCALE] = 0.0
        row[j, _ONE] = row[j, _RATIO] = 1.0


@leaf
def _advance(
    a: int, y: Array, odds: Table, gaps: Gaps, row: Array, kept: Array | None, i: int
) -> None:
    """Move down to the row of the symbol a. ``kept[i]`` takes its M, X and Y."""
    corner, across = 1.0, 0.0
    for j in range(len(y)):
        ratio, down = row[j, _RATIO], row[j, _X]
        pair, across = lookup(odds, a, y[j]) * (ratio * corner), ratio * across
        if kept is not None:
            kept[i, j, 0], kept[i, j, 1], kept[i, j, 2] = pair, down, across
        corner = row[j, _ONE] + row[j, _T]
        row[j, _T], row[j, _X], across = _cell(pair, down, across, gaps)
        row[j, _SUM] += pair


@leaf
def _flush(row: Array, n: int, log_sum: float) -> float:
    """Move the sums of the columns into the logarithm of the whole."""
    top = log_sum
    for j in range(n):
        top = max(top, row[j, _LOG_SCALE])
    total = np.exp(log_sum - top)
    for j in range(n):
        below = row[j, _LOG_SCALE] - top
        if below > -700:
            total += row[j, _SUM] * (np.exp(below) if below else 1.0)
        row[j, _SUM] = 0.0
    return max(log_sum, top + np.log(total))


@leaf
def _rescale(row: Array, n: int, log_sum: float) -> float:
    """If the row has grown large, make each 1 + T equal to 1. Return the sum so far."""
    largest = 0.0
    for j in range(n):
        largest = max(largest, row[j, _T] + _LARGE * row[j, _LOG_SCALE])
    if largest < _LARGE:
        return log_sum
    log_sum, before = _flush(row, n, log_sum), 1.0
    for j in range(n):
        factor = row[j, _ONE] + row[j, _T]
        row[j, _T], row[j, _X] = row[j, _T] / factor, row[j, _X] / factor
        row[j, _RATIO], before = row[j, _RATIO] * before / factor, factor
        row[j, _LOG_SCALE] += np.log(factor)
        row[j, _ONE] = np.exp(max(-row[j, _LOG_SCALE], _NOTHING))
    return log_sum


@kernel
def log_sums(
    xs: Strings,
    ys: Strings,
    first: Array,
    second: Array,
    odds: Table,
    gaps: Gaps,
    period: int,
    stop: Array,
) -> Array:
    """Return the logarithm of each pair's sum."""
    logs, row = np.zeros(len(first)), np.empty((longest(ys, second), _FIELDS))
    for k in range(len(first)):
        x, y = string(xs, first[k]), string(ys, second[k])
        _start(row, len(y))
        for i in range(len(x)):
            if i % period == 0:
                if stop[0]:
                    return logs
                logs[k] = _rescale(row, len(y), logs[k])
            _advance(x[i], y, odds, gaps, row, None, i)
        logs[k] = _flush(row, len(y), logs[k])
    return logs


@kernel
def add_counts(
    x: Array,
    y: Array,
    odds: Table,
    gaps: Gaps,
    period: int,
    weight: float,
    counts: Array,
    gap_counts: Array,
) -> float:
    """Return `log_sums` of one pair, and add `weight` times its derivative in each log-odds.

    Those are how often an alignment pairs two codes, opens a gap, and has a symbol in a gap. Codes
    beyond `counts` go to its last row and column. The forward pass keeps a row in each period, and
    the backward pass computes the others again.
    """
    n, last = len(y), len(counts) - 1
    blocks, log_sum = (len(x) + period - 1) // period, 0.0
    tops, row = np.empty((blocks, n, _FIELDS)), np.empty((n, _FIELDS))
    _start(row, n)
    for i in range(len(x)):
        if i % period == 0:
            log_sum = _rescale(row, n, log_sum)
            for j in range(n):
                for field in range(_FIELDS):
                    tops[i // period, j, field] = row[j, field]
        _advance(x[i], y, odds, gaps, row, None, i)
    log_sum = _flush(row, n, log_sum)

    # The derivatives of ln(sum) in T and in the next X of a row, and in the sum of a column.
    by_t, by_x, by_sum = np.zeros(n + 1), np.zeros(n), np.empty(n)
    kept, opened, extended = np.empty((period, n, 3)), 0.0, 0.0
    for block in range(blocks - 1, -1, -1):
        top, part = tops[block], x[block * period : (block + 1) * period]
        for j in range(n):
            change = top[j, _LOG_SCALE] - tops[min(block + 1, blocks - 1), j, _LOG_SCALE]
            if change or block == blocks - 1:
                by_t[j + 1], by_x[j] = by_t[j + 1] * np.exp(change), by_x[j] * np.exp(change)
                by_sum[j] = np.exp(max(top[j, _LOG_SCALE] - log_sum, _NOTHING))
        for i in range(len(part)):
            _advance(part[i], y, odds, gaps, top, kept, i)
        for i in range(len(part) - 1, -1, -1):
            a, by_y, by_here = part[i], 0.0, by_t[n]
            by_t[n] = 0.0
            for j in range(n - 1, -1, -1):
                pair, down, across = kept[i, j, 0], kept[i, j, 1], kept[i, j, 2]
                by_u = by_here + by_y
                by_pair = by_u + by_x[j] + by_sum[j]
                counts[min(a, last), min(y[j], last)] += weight * (pair * by_pair)
                opened += down * by_u + across * by_here
                extended += down * by_x[j] + across * by_y
                by_x[j] = gaps[0] * by_u + gaps[1] * by_x[j]
                by_y = top[j, _RATIO] * (gaps[0] * by_here + gaps[1] * by_y)
                by_here, by_t[j] = by_t[j], lookup(odds, a, y[j]) * top[j, _RATIO] * by_pair
    gap_counts[0] += weight * gaps[0] * opened
    gap_counts[1] += weight * (gaps[0] * opened + gaps[1] * extended)
    return log_sum
