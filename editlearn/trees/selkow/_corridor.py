"""Selkow's distance within a corridor, with the ties of `_kernels.descend`.

One table serves all levels: e[i, j] compares nodes i and j, each with its later siblings.
"""

from __future__ import annotations

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import helper, kernel, leaf
from .._corridor import Corridor, Nodes, value_at

# Each node's first child and next sibling, or -1; and the gap of its subtree, without and with
# those of its later siblings. Entry -1 of the last is 0.
Links = tuple[Array, Array, Array, Array]


@helper
def _links(nodes: Nodes) -> Links:
    count, sizes = len(nodes.codes), nodes.sizes
    child, sibling = np.full(count, -1), np.full(count, -1)
    gap, rest = np.empty(count), np.zeros(count + 1)
    for node in range(count - 1, -1, -1):
        end = node + sizes[node]
        if sizes[node] > 1:
            child[node] = node + 1
        if end < count and nodes.parents[end] == nodes.parents[node]:
            sibling[node] = end
        gap[node] = nodes.gaps[node] + rest[child[node]]
        rest[node] = gap[node] + rest[sibling[node]]
    return child, sibling, gap, rest


@leaf
def _lists(e: Array, c: Corridor, x_rest: Array, y_rest: Array, i: int, j: int) -> float:
    return x_rest[i] + y_rest[j] if i < 0 or j < 0 else value_at(e, c, i, j)


@kernel
def solve(x: Nodes, y: Nodes, c: Corridor, table: Table, bound: float) -> tuple[float, Array]:
    """Return the distance, and the partners if it is within the bound."""
    (x_child, x_next, x_gap, x_rest), (y_child, y_next, y_gap, y_rest) = _links(x), _links(y)
    m, n = len(x.codes), len(y.codes)
    e, moves = np.empty(c.size), np.empty(c.size, np.uint8)
    for i in range(m - 1, -1, -1):
        for j in range(min(c.high[i], n - 1), c.low[i] - 1, -1):
            match = _lists(e, c, x_rest, y_rest, x_next[i], y_next[j]) + (
                _lists(e, c, x_rest, y_rest, x_child[i], y_child[j])
                + lookup(table, x.codes[i], y.codes[j])
            )
            down = _lists(e, c, x_rest, y_rest, x_next[i], j) + x_gap[i]
            across = _lists(e, c, x_rest, y_rest, i, y_next[j]) + y_gap[j]
            best = min(min(match, down), across) if i or j else match  # the roots must match
            e[c.bases[i] + j], moves[c.bases[i] + j] = best, (match != best) * (1 + (down != best))

    distance, partners = value_at(e, c, 0, 0), np.full(m, -1)
    partners[0] = 0 if distance <= bound else -1
    for parent in range(m):
        if partners[parent] >= 0:
            i, j = x_child[parent], y_child[partners[parent]]
            while i >= 0 and j >= 0:
                move = moves[c.bases[i] + j]
                if not move:
                    partners[i] = j
                i, j = i if move == 2 else x_next[i], j if move == 1 else y_next[j]
    return distance, partners
