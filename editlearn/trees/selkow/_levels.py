"""Selkow's distance of all pairs, a level at a time, from the deepest.

Only nodes of one depth are ever compared. So each level lists its distinct subtrees once, and lays
their lists of children end to end. A row then runs across all those lists with no branch. The sums
are those of `_kernels`, so the bits are the same.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import kernel, leaf
from ._kernels import SelkowNodes


class Levels(NamedTuple):
    """Some trees by depth. A *place* counts from 1 within a level, and 0 is no subtree."""

    nodes: Array  # one for each distinct subtree of each level
    starts: Array  # of each level in `nodes`, and their end
    cells: Array  # for each of them but leaves: a border, which is 0, and its children's places
    borders: Array  # where the cells of each start, and their end
    roots: Array  # the place of each tree, less 1


@kernel
def level_fields(trees: SelkowNodes, roots: Array, total: int) -> tuple[Array, ...]:
    """Return the `Levels` of the trees at some roots, which have `total` nodes."""
    nodes, cells = np.empty(total, np.int64), np.empty(2 * total, np.uint32)
    starts, borders = np.zeros(total + 1, np.int64), np.zeros(total + 1, np.int64)
    latest, places = np.zeros(len(trees.numbers) + 1, np.int64), np.empty(len(roots), np.int64)
    count = filled = depth = 0
    for k in range(len(roots)):
        count = _enlist(roots[k], trees.numbers, nodes, latest, 0, count)
        places[k] = latest[trees.numbers[roots[k]]] - 1
    while starts[depth] < count:
        end = starts[depth + 1] = count
        for k in range(starts[depth], end):
            child, stop = nodes[k] + 1, nodes[k] + trees.sizes[nodes[k]]
            if child < stop:
                cells[filled], filled = 0, filled + 1
            while child < stop:
                count = _enlist(child, trees.numbers, nodes, latest, end, count)
                cells[filled], filled = latest[trees.numbers[child]] - end, filled + 1
                child += trees.sizes[child]
            borders[k + 1] = filled
        depth += 1
    return nodes[:count], starts[: depth + 1], cells[:filled], borders[: count + 1], places


@leaf
def _enlist(node: int, numbers: Array, nodes: Array, latest: Array, start: int, count: int) -> int:
    """Add a subtree to the level that begins at `start`, unless it is there."""
    if latest[numbers[node]] > start:
        return count
    nodes[count], latest[numbers[node]] = node, count + 1
    return count + 1


@kernel
def all_pairs(
    x: SelkowNodes, y: SelkowNodes, rows: Levels, columns: Levels, table: Table, stop: Array
) -> Array:
    """Return S of the distinct trees of each side, after a column of infinities."""
    below = np.empty((0, 0))
    for depth in range(min(len(rows.starts), len(columns.starts)) - 2, -1, -1):
        top, bottom = rows.starts[depth], rows.starts[depth + 1]
        first, end = columns.starts[depth], columns.starts[depth + 1]
        base = columns.borders[first]
        cells = columns.cells[base : columns.borders[end]]
        across, start, row = np.empty(len(cells)), np.empty(len(cells)), np.empty(len(cells))
        for j in range(len(cells)):
            across[j] = y.gap[columns.nodes[end + cells[j] - 1]] if cells[j] else np.inf
            start[j] = start[j - 1] + across[j] if cells[j] else 0.0
        others = columns.nodes[first:end]
        codes, inner = y.codes[others], y.inner_gap[others]
        lasts = (columns.borders[first + 1 : end + 1] - base - 1).astype(np.uintp)
        parents = np.flatnonzero(y.sizes[others] > 1).astype(np.uintp)
        here = np.empty((bottom - top, 1 + end - first))
        for k in range(top, bottom):
            v, i = rows.nodes[k], k - top
            here[i, 0] = np.inf
            for t in range(len(codes)):  # as if one of the two were a leaf
                here[i, t + 1] = lookup(table, x.codes[v], codes[t]) + (x.inner_gap[v] + inner[t])
            if x.sizes[v] == 1 or not len(cells):
                continue
            for c in range(rows.borders[k] + 1, rows.borders[k + 1]):
                if stop[0]:
                    return here
                child, above = rows.cells[c] - 1, row if c > rows.borders[k] + 1 else start
                _row(above, row, cells, across, below, child, x.gap[rows.nodes[bottom + child]])
            for w in parents:
                here[i, w + np.uintp(1)] = row[lasts[w]] + lookup(table, x.codes[v], codes[w])
        below = here
    return below


@leaf
def _row(
    above: Array, row: Array, cells: Array, across: Array, below: Array, child: int, gap: float
) -> None:
    corner = left = np.inf
    for j in range(len(cells)):
        up = above[j]
        left = min(min(corner + below[np.uintp(child), cells[j]], up + gap), left + across[j])
        row[j], corner = left, up
