"""The sum over all mappings of two trees, and its expected substitutions, on layouts.

Replacing (min, +) by (+, *) in Zhang and Shasha's recurrence would count a mapping once for each
order of its deletions and insertions. Instead let Y sum the mappings in which node i is matched:

    Y[i, j] = insert(j) Y[i, j-1] + W[i, j] Z[i-|i|, j-|j|]
    Z[i, j] = delete(i) Z[i-1, j] + Y[i, j]
    W[i, j] = substitute(i, j) Z[i-1, j-1]                     where i and j both define

With `logs`, every value is a logarithm. Otherwise the caller gives odds, with gaps of weight 1:
then nothing underflows, and an overflow shows in the result.
"""

from __future__ import annotations

import numpy as np

from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf
from .._layout import Layout


@helper
def log_add(a: float, b: float) -> float:
    """Return ``ln(exp(a) + exp(b))``."""
    high, low = max(a, b), min(a, b)
    return high + np.log1p(np.exp(low - high)) if low > high - 37 else high


@helper
def _plus(a: float, b: float, logs: bool) -> float:
    return log_add(a, b) if logs else a + b


@helper
def _times(a: float, b: float, logs: bool) -> float:
    return a + b if logs else a * b


@leaf
def longest_segment(layout: Layout) -> int:
    """Return the most cells that a segment has."""
    longest = 0
    for segment in range(len(layout.starts) - 1):
        longest = max(longest, layout.starts[segment + 1] - layout.starts[segment])
    return longest


@leaf
def _fill(
    rows: Layout, r: int, columns: Layout, c: int, w: Array, z: Array, logs: bool, define: bool
) -> None:
    """Fill Z for one pair of segments; if `define`, also turn substitutions in `w` into W."""
    top, side = rows.starts[r], columns.starts[c]
    width = np.uintp(columns.starts[c + 1] - side)
    z[0, 0] = 0.0 if logs else 1.0
    for j in range(1, width):
        z[0, j] = _times(z[0, j - 1], w[0, columns.subtree[side + j]], logs)
    for i in range(1, rows.starts[r + 1] - top):
        a, back = np.uintp(rows.subtree[top + i]), np.uintp(i - rows.size[top + i])
        delete, y = w[a, 0], -np.inf if logs else 0.0
        defines, row, above = define and rows.defines[top + i], np.uintp(i), np.uintp(i - 1)
        z[row, 0] = _times(z[above, 0], delete, logs)
        for j in range(1, width):
            cell = np.uintp(side + j)
            b = np.uintp(columns.subtree[cell])
            if defines and columns.defines[cell]:
                w[a, b] = _times(w[a, b], z[above, j - 1], logs)
            matched = _times(w[a, b], z[back, np.uintp(j - columns.size[cell])], logs)
            y = log_add(y + w[0, b], matched) if logs else y + matched
            z[row, np.uintp(j)] = _plus(z[above, np.uintp(j)] + (delete if logs else 0.0), y, logs)


@kernel
def inside(rows: Layout, columns: Layout, w: Array, logs: bool, stop: Array) -> Array:
    """Turn `w`, laid out as by `edit_values`, into W. Return Z of each pair of subtrees."""
    z = np.empty((longest_segment(rows), longest_segment(columns)))
    totals = np.empty((len(rows.codes), len(columns.codes)))
    fill_inside(rows, columns, w, logs, z, totals, stop)
    return totals


@leaf
def fill_inside(
    rows: Layout, columns: Layout, w: Array, logs: bool, z: Array, totals: Array, stop: Array
) -> None:
    """Write the result of `inside` to `totals`; `z` has room for any two segments."""
    for r in range(len(rows.starts) - 1):
        for c in range(len(columns.starts) - 1):
            if stop[0]:
                return
            _fill(rows, r, columns, c, w, z, logs, True)
            top, side = rows.starts[r], columns.starts[c]
            for i in range(top + 1, rows.starts[r + 1]):
                if rows.defines[i]:
                    for j in range(side + 1, columns.starts[c + 1]):
                        if columns.defines[j]:
                            totals[rows.subtree[i], columns.subtree[j]] = z[i - top, j - side]


@leaf
def outside(
    rows: Layout,
    columns: Layout,
    weights: Array,
    w: Array,
    total: float,
    logs: bool,
    tables: Array,
    w_back: Array,
    stop: Array,
) -> None:
    """Write to `w_back` how often each pair of subtrees has its roots matched, for two trees.

    This is `inside` differentiated in reverse. It had turned `weights` into `w`. Each of the two
    `tables` has room for any two segments.
    """
    z, z_back = tables[0], tables[1]
    w_back[:] = zero = -np.inf if logs else 0.0
    seed = -total if logs else 1 / total  # the last segments are the two whole trees
    for r in range(len(rows.starts) - 2, -1, -1):
        for c in range(len(columns.starts) - 2, -1, -1):
            if stop[0]:
                return
            top, side = rows.starts[r], columns.starts[c]
            m, n = rows.starts[r + 1] - top - 1, columns.starts[c + 1] - side - 1
            _fill(rows, r, columns, c, w, z, logs, False)
            z_back[: m + 1, : n + 1] = zero
            z_back[m, n], seed = seed, zero
            for i in range(m, 0, -1):
                a, i_back, y = rows.subtree[top + i], i - rows.size[top + i], zero
                for j in range(n, 0, -1):
                    b, j_back = columns.subtree[side + j], j - columns.size[side + j]
                    y = _plus(y, z_back[i, j], logs)
                    flow = _times(w[a, 0], z_back[i, j], logs)
                    z_back[i - 1, j] = _plus(z_back[i - 1, j], flow, logs)
                    flow = _times(y, w[a, b], logs)
                    z_back[i_back, j_back] = _plus(z_back[i_back, j_back], flow, logs)
                    w_back[a, b] = _plus(w_back[a, b], _times(y, z[i_back, j_back], logs), logs)
                    if rows.defines[top + i] and columns.defines[side + j]:
                        flow = _times(weights[a, b], w_back[a, b], logs)
                        z_back[i - 1, j - 1] = _plus(z_back[i - 1, j - 1], flow, logs)
                    y = _times(y, w[0, b], logs)
    for a in range(1, len(rows.codes)):
        for b in range(1, len(columns.codes)):
            share = _times(w[a, b], w_back[a, b], logs)
            w_back[a, b] = np.exp(share) if logs else share
