"""A cheapest mapping of two trees, from the distances of their subtrees."""

from __future__ import annotations

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import leaf, scalar_kernel

# The codes and subtree sizes of a tree's nodes in preorder, and each node's index into d.
Nodes = tuple[Array, Array, Array]
Space = tuple[Array, Array, Array]  # flat room for e, its moves, and the costs of insertions


@leaf
def _fill(x: Nodes, y: Nodes, v: int, w: int, d: Array, table: Table, space: Space) -> None:
    """Find the distance ``e[i, j]`` of the forests from nodes i and j on, and its first move.

    The nodes count from v and w, and end with their subtrees. The moves are 0 (match),
    1 (delete) and 2 (insert), and a tie goes to the lowest.
    """
    m, n, insert = x[1][v], y[1][w], space[2]
    x_codes, x_sizes, rows = x[0][v:], x[1][v:], x[2][v:]
    y_codes, y_sizes, columns = y[0][w:], y[1][w:], y[2][w:]
    e = space[0][: (m + 1) * (n + 1)].reshape(m + 1, n + 1)
    moves = space[1][: (m + 1) * (n + 1)].reshape(m + 1, n + 1)
    e[m, n] = 0.0
    for j in range(n - 1, -1, -1):
        insert[j] = lookup(table, EMPTY, y_codes[j])
        e[m, j] = e[m, j + 1] + insert[j]
    for i in range(m - 1, -1, -1):
        delete, i_end = lookup(table, x_codes[i], EMPTY), i + x_sizes[i]
        best = e[i, n] = e[i + 1, n] + delete
        for j in range(n - 1, -1, -1):
            if i_end == m and j + y_sizes[j] == n:
                match = e[i + 1, j + 1] + lookup(table, x_codes[i], y_codes[j])
            else:
                match = e[i_end, j + y_sizes[j]] + d[rows[i], columns[j]]
            down = e[i + 1, j] + delete
            best = e[i, j] = min(min(match, down), best + insert[j])
            moves[i, j] = (match != best) * (1 + (down != best))


@scalar_kernel(lambda x, y, *_: 5 * len(x[0]) * len(y[0]))
def trace(x: Nodes, y: Nodes, d: Array, table: Table) -> Array:
    """Return the partner in y of each node of x, or -1.

    The walk is in preorder. Two subtrees that it pairs as wholes get a walk of their own.
    """
    cells = (len(x[0]) + 1) * (len(y[0]) + 1)
    space = np.empty(cells), np.empty(cells, np.uint8), np.empty(len(y[0]))
    partners, pending = np.full(len(x[0]), -1), np.zeros((len(x[0]), 2), np.int64)
    count = 1
    while count:
        count -= 1
        v, w = pending[count, 0], pending[count, 1]
        m, n = x[1][v], y[1][w]
        _fill(x, y, v, w, d, table, space)
        i = j = 0
        while i < m and j < n:
            i_end, j_end = i + x[1][v + i], j + y[1][w + j]
            move = space[1][i * (n + 1) + j]
            if move:
                i, j = (i + 1, j) if move == 1 else (i, j + 1)
            elif i_end == m and j_end == n:
                partners[v + i] = w + j
                i, j = i + 1, j + 1
            else:
                pending[count, 0], pending[count, 1] = v + i, w + j
                count += 1
                i, j = i_end, j_end
    return partners
