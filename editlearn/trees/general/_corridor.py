"""The general distance within a corridor, by the recurrence and the ties of `_mapping`.

There is a table for each pair of *keyroots* (nodes that are no last child) that end at a cell of
the corridor. All tables share one array, as do the distances d of subtrees. As in Touzet (2005), a
table leaves out the nodes that only too many deletions would reach.
"""

from __future__ import annotations

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf
from .._corridor import Corridor, Nodes, value_at

Space = tuple[Array, Array, Array]  # d, the table of forests e, and its moves


@helper
def _keyroots(sizes: Array) -> Array:
    """Return the highest node that ends at each place, or -1."""
    roots = np.full(len(sizes) + 1, -1)
    for node in range(len(sizes) - 1, -1, -1):
        roots[node + sizes[node]] = node
    return roots


@helper
def _rows_under(v: int, sizes: Array, turns: Array, deletions: int, rows: Array) -> Array:
    """List the rows of a table, and its end. To get below a keyroot in it, that must be deleted."""
    node, count = v, 0
    while node < v + sizes[v]:
        rows[count], count = node, count + 1
        node += 1 if turns[node] - turns[v] <= deletions else sizes[node]
    rows[count] = node
    return rows[: count + 1]


@leaf
def _fill(x: Nodes, y: Nodes, rows: Array, w: int, c: Corridor, table: Table, space: Space) -> int:
    """Fill the table of some rows and the subtree at `w`, and count its cells."""
    (d, e, moves), m, n = space, rows[-1], w + y.sizes[w]
    e[c.bases[m] + n] = best = 0.0
    for j in range(n - 1, max(w, c.low[m]) - 1, -1):
        e[c.bases[m] + j] = best = best + y.gaps[j]
    cells = 4
    for r in range(len(rows) - 2, -1, -1):
        i = rows[r]
        first, last = max(w, c.low[i]), min(n, c.high[i])
        if last < w:
            break
        delete = x.gaps[i] if rows[r + 1] == i + 1 else np.inf
        i_end, base, best = i + x.sizes[i], c.bases[i], np.inf
        if last == n:
            e[base + n] = best = value_at(e, c, i + 1, n) + delete
        for j in range(min(last, n - 1), first - 1, -1):
            whole = i_end == m and j + y.sizes[j] == n
            if whole:
                match = value_at(e, c, i + 1, j + 1) + lookup(table, x.codes[i], y.codes[j])
            else:
                match = value_at(e, c, i_end, j + y.sizes[j]) + d[base + j]
            down = value_at(e, c, i + 1, j) + delete
            e[base + j] = best = min(min(match, down), best + y.gaps[j])
            moves[base + j] = (match != best) * (1 + (down != best))
            if whole:
                d[base + j] = best
        cells += last - first + 3
    return cells


@kernel
def solve(
    x: Nodes, y: Nodes, c: Corridor, table: Table, bound: float, budget: float, stop: Array
) -> tuple[float, Array, float]:
    """Return the distance, the partners if it is within the bound, and the cells spent."""
    m = len(x.codes)
    turns, listed, partners = np.zeros(m, np.int64), np.empty(m + 1, np.int64), np.full(m, -1)
    x_roots, y_roots = _keyroots(x.sizes), _keyroots(y.sizes)
    for node in range(1, m):
        turns[node] = turns[x.parents[node]] + (x_roots[node + x.sizes[node]] == node)
    space = np.full(c.size, np.inf), np.zeros(c.size), np.empty(c.size, np.uint8)
    spent = 0.0
    for end in range(m + 1):
        if x_roots[end] >= 0:
            rows = _rows_under(x_roots[end], x.sizes, turns, c.deletions, listed)
            spent += len(rows)
            for w in y_roots[c.low[end] : c.high[end] + 1]:
                if w >= 0:
                    spent += _fill(x, y, rows, w, c, table, space)
                    if spent > budget or stop[0]:
                        return np.inf, partners, spent
    distance = value_at(space[0], c, 0, 0)

    pending, count = np.zeros((m, 2), np.int64), int(distance <= bound)
    while count and not stop[0]:
        count -= 1
        i, j = pending[count, 0], pending[count, 1]
        m, n = i + x.sizes[i], j + y.sizes[j]
        _fill(x, y, _rows_under(i, x.sizes, turns, c.deletions, listed), j, c, table, space)
        while i < m and j < n:
            i_end, j_end, move = i + x.sizes[i], j + y.sizes[j], space[2][c.bases[i] + j]
            if move:
                i, j = (i + 1, j) if move == 1 else (i, j + 1)
            elif i_end == m and j_end == n:
                partners[i] = j
                i, j = i + 1, j + 1
            else:
                pending[count, 0], pending[count, 1] = i, j
                count += 1
                i, j = i_end, j_end
    return distance, partners, spent
