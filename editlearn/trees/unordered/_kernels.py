"""Zhang's (1996) constrained distance, as what a mapping saves against replacing everything.

With T for two subtrees and F for the forests of their children c and d,

    F(v, w) = max(the best assignment of T(c, d), F(c, w), F(v, d))
    T(v, w) = max(F(v, w) + what keeping v as w saves if anything, T(c, w), T(v, d))

Equal subtrees of a tree share a row or a column.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._assignment import cheapest_assignment
from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import leaf, routine, scalar_kernel


class Side(NamedTuple):
    """Trees in preorder, and their distinct subtrees, of which children come first."""

    codes: Array
    sizes: Array
    offsets: Array
    ranks: Array  # of each node's subtree, among the distinct ones of its tree
    nodes: Array  # a node for each distinct subtree, tree by tree
    starts: Array  # where each tree's `nodes` start
    children: Array  # of all nodes, parent by parent
    first_child: Array  # where each node's `children` start


def _steps(x: Side, y: Side, first: Array, second: Array, *_: object) -> float:
    return float(20.0 * x.sizes[x.offsets[first]] @ y.sizes[y.offsets[second]])


@leaf
def _degree(side: Side, node: int) -> int:
    return side.first_child[node + 1] - side.first_child[node]


@leaf
def _saving(table: Table, a: int, b: int, dearest: float) -> float:
    gaps = min(lookup(table, a, EMPTY), dearest) + min(lookup(table, EMPTY, b), dearest)
    return gaps - lookup(table, a, b)


@leaf
def _widest(side: Side, nodes: Array) -> int:
    widest = 0
    for node in nodes:
        widest = max(widest, _degree(side, node))
    return widest


@leaf
def _assign(
    x: Side, y: Side, v: int, w: int, trees: Array, room: Array, chosen: Array, stop: Array
) -> float:
    """Return what pairing the children saves. Child k of v gets child ``chosen[k]`` of w, or -1."""
    a, b = x.first_child[v], y.first_child[w]
    m, n = _degree(x, v), _degree(y, w)
    for i in range(m):
        chosen[i] = -1
        for j in range(n):
            price = -trees[x.ranks[x.children[a + i]], y.ranks[y.children[b + j]]]
            room[i * n + j if m <= n else j * m + i] = price
    return _choose(room, m, n, chosen, stop)


@routine
def _choose(room: Array, m: int, n: int, chosen: Array, stop: Array) -> float:
    """Finish `_assign`, whose prices lie in `room` with a row for each of the fewer children."""
    prices = room[: m * n].reshape(min(m, n), max(m, n))
    owners, total = cheapest_assignment(prices, stop), 0.0
    for column in range(max(m, n)):
        row = owners[column]
        if row >= 0:
            total -= prices[row, column]
            if m <= n:
                chosen[row] = column
            else:
                chosen[column] = row
    return total


@leaf
def _few(x: Side, y: Side, v: int, w: int, trees: Array) -> float:
    """Return the same as `_assign`, for a node with one or two children."""
    a, b = x.first_child[v], y.first_child[w]
    m, n = _degree(x, v), _degree(y, w)
    both = one = other = 0.0  # the best so far with these of the two taken
    for k in range(max(m, n)):
        c, d = (a, b + k) if m <= n else (a + k, b)
        first, second = trees[x.ranks[x.children[c]], y.ranks[y.children[d]]], 0.0
        if min(m, n) == 2:
            second = trees[x.ranks[x.children[c + (m <= n)]], y.ranks[y.children[d + (m > n)]]]
        both = max(both, max(one + second, other + first))
        one, other = max(one, first), max(other, second)
    return both


@leaf
def _one_down(x: Side, y: Side, v: int, w: int, values: Array) -> tuple[float, int, int]:
    """Return the best of the values with a child in place of v or of w, and that pair."""
    best, found = 0.0, (-1, -1)
    for k in range(x.first_child[v], x.first_child[v + 1]):
        value = values[x.ranks[x.children[k]], y.ranks[w]]
        if value > best:
            best, found = value, (x.children[k], w)
    for k in range(y.first_child[w], y.first_child[w + 1]):
        value = values[x.ranks[v], y.ranks[y.children[k]]]
        if value > best:
            best, found = value, (v, y.children[k])
    return best, found[0], found[1]


@scalar_kernel(_steps)
def map_trees(
    x: Side, y: Side, first: Array, second: Array, table: Table, dearest: float, stop: Array
) -> Array:
    """Return the cheapest mappings, end to end. No gap costs more than `dearest`."""
    total = 0
    for tree in first:
        total += x.sizes[x.offsets[tree]]
    partners, base = np.full(total, -1), 0
    for k in range(len(first)):
        rows = x.nodes[x.starts[first[k]] : x.starts[first[k] + 1]]
        columns = y.nodes[y.starts[second[k]] : y.starts[second[k] + 1]]
        trees, forests = np.empty((len(rows), len(columns))), np.zeros((len(rows), len(columns)))
        x_root, y_root = x.offsets[first[k]], y.offsets[second[k]]
        chosen = np.empty(x.sizes[x_root], np.int64)
        room = np.empty(_widest(x, rows) * _widest(y, columns))
        for i in range(len(rows)):
            if stop[0]:
                return partners
            for j in range(len(columns)):
                v, w = rows[i], columns[j]
                fewest = min(_degree(x, v), _degree(y, w))
                if fewest:
                    paired = (
                        _few(x, y, v, w, trees)
                        if fewest <= 2
                        else _assign(x, y, v, w, trees, room, chosen, stop)
                    )
                    forests[i, j] = max(paired, _one_down(x, y, v, w, forests)[0])
                kept = forests[i, j] + max(_saving(table, x.codes[v], y.codes[w], dearest), 0.0)
                trees[i, j] = max(kept, _one_down(x, y, v, w, trees)[0])

        # A step down is taken only if it saves more, so ties go to the higher nodes.
        pending, count = np.empty((len(chosen), 2), np.int64), 1
        pending[0, 0], pending[0, 1] = x_root, y_root
        while count:
            count -= 1
            v, w = pending[count, 0], pending[count, 1]
            while True:
                i, j = x.ranks[v], y.ranks[w]
                saving = _saving(table, x.codes[v], y.codes[w], dearest)
                if forests[i, j] + max(saving, 0.0) >= trees[i, j]:
                    break
                _, v, w = _one_down(x, y, v, w, trees)
            if saving >= 0:
                partners[base + v - x_root] = w - y_root
            while True:
                paired = _assign(x, y, v, w, trees, room, chosen, stop)
                lower, c, d = _one_down(x, y, v, w, forests)
                if paired >= lower:
                    break
                v, w = c, d
            for i in range(_degree(x, v)):
                if chosen[i] >= 0:
                    pending[count, 0] = x.children[x.first_child[v] + i]
                    pending[count, 1] = y.children[y.first_child[w] + chosen[i]]
                    count += 1
        base += len(chosen)
    return partners
