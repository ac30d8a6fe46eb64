"""The tree edit distance under whole costs, with the columns' segments side by side in lanes.

H is what the best mapping saves against deleting all and inserting all, and M is what two subtrees
save if their roots are matched. For cells as in `_zhang_shasha`:

    H[i, j] = max(H[i-1, j],  H[i, j-1],  H[i-|i|, j-|j|] + M[i, j])
    M[i, j] = H[i-1, j-1] + max(0, delete + insert - substitute)        where i and j both define

M needs only the row above, so within a row no segment waits for another, and a lane can take any
of them. The third term differs from lane to lane, so both its parts are first put in the order of
the columns, and then used by several rows: M once for each subtree, and H once for each leaf.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import EMPTY, Table, lookup_all
from ...runtime._arrays import Array
from ...runtime._jit import kernel, leaf
from ...runtime._processor import REGISTER_BYTES
from ...runtime._simd import lane_array, load_register, store_register, where
from ...runtime._threads import checkpoint, stop_flag
from .._layout import Layout

_CACHE_BYTES = 2**24  # for rows of M in the order of the columns; the others are ordered again
_LEAST_USE = 0.04  # of the lanes' places: emptier lanes are slower than the plain recurrence


class _Stripes(NamedTuple):
    """The columns in lanes. A *place* is an index into a flattened row of vectors."""

    inner: Array  # for each position, a bit for each lane that has no border there
    leaves: Array  # likewise for leaves, whose j-|j| is the position before
    stalks: Array  # likewise for nodes with one child, whose j-|j| is that of the position before
    forks: Array  # the place of each other node and that of its j-|j|, unless that is a border
    subtrees: Array  # at each place
    children: Array  # the place before the cell that defines each subtree
    labels: Array  # of each subtree, as columns of the table
    roots: Array  # the place of the cell that defines each tree


class _Rows(NamedTuple):
    subtree: Array
    size: Array
    defines: Array
    depth: Array  # of each cell: how many leaves' rows H[i-|i|] are waiting below its own
    labels: Array
    results: Array  # for each subtree, its row of the results, or -1


def distances(
    rows: Layout, columns: Layout, table: Table, grain: float, gaps: Array
) -> Array | None:
    """Compare the trees of two layouts, unless the lanes would overflow or stand idle.

    All costs are multiples of `grain`, and `gaps` is what deleting and inserting each pair costs.
    """
    (a, row_labels), (b, column_labels) = (
        np.unique(side.codes, return_inverse=True) for side in (rows, columns)
    )
    costs = lookup_all(table, a[:, None], b)
    costs[EMPTY, EMPTY] = 0.0
    savings = (np.maximum(costs[:, [EMPTY]] + costs[EMPTY] - costs, 0.0) / grain).astype(np.int64)
    bits = int(np.bitwise_or.reduce(savings, axis=None))
    step = bits & -bits or 1
    savings //= step
    most = min(
        _most_saved(rows, savings.max(axis=1)[row_labels]),
        _most_saved(columns, savings.max(axis=0)[column_labels]),
    )
    if most >= 2**32:
        return None
    savings = savings.astype(np.uint16 if most < 2**16 else np.uint32)
    swapped = _use(rows) > 2 * _use(columns)
    if swapped:
        rows, columns, row_labels, column_labels = columns, rows, column_labels, row_labels
    if _use(columns) < _LEAST_USE * REGISTER_BYTES / savings.itemsize:
        return None
    saved = _saved(
        rows, row_labels, columns, column_labels, savings.T.copy() if swapped else savings
    )
    return gaps - grain * step * (saved.T if swapped else saved)


def _most_saved(layout: Layout, best: Array) -> int:
    """Return the most that any tree can save, from the `best` saving of each subtree's root."""
    return int(np.add.reduceat(best[layout.subtree], layout.starts[:-1]).max())


def _use(layout: Layout) -> float:
    """Return how many lanes a layout can fill."""
    return len(layout.size) / np.diff(layout.starts).max()


def _saved(
    rows: Layout, row_labels: Array, columns: Layout, column_labels: Array, savings: Array
) -> Array:
    dtype = savings.dtype
    stripes = _stripe(columns, column_labels, REGISTER_BYTES // dtype.itemsize)
    roots, of_trees = np.unique(rows.roots, return_inverse=True)
    results = np.full(len(rows.codes), -1)
    results[roots] = np.arange(len(roots))
    depth = _depths(rows.size)
    plan = _Rows(rows.subtree, rows.size, rows.defines, depth, row_labels, results)

    slots = int(np.clip(_CACHE_BYTES // (len(stripes.inner) * REGISTER_BYTES), 1, len(rows.codes)))
    space = lane_array((2 + depth.max() + slots, len(stripes.inner)), dtype, REGISTER_BYTES)
    matched = np.empty((len(rows.codes), len(columns.codes)), dtype)
    out = np.empty((len(roots), len(columns.roots)), dtype)
    scratch = matched, space, space.reshape(len(space), -1), np.zeros(slots, np.int32)
    _sweep(plan, stripes, savings, *scratch, out, stop_flag())
    checkpoint()
    return out[of_trees]


def _depths(sizes: Array) -> Array:
    """A leaf's row is kept from the leaf up to the last node whose leftmost leaf it is."""
    cells = np.arange(len(sizes))
    last = np.zeros(len(sizes), np.intp)
    np.maximum.at(last, cells - sizes, cells)
    is_last = (last[cells - sizes] == cells) & (sizes > 0)
    return np.cumsum(sizes == 1) - np.cumsum(is_last) + is_last - 1


def _stripe(columns: Layout, labels: Array, lanes: int) -> _Stripes:
    size, lengths = columns.size, np.diff(columns.starts)
    within = np.arange(len(size)) - np.repeat(columns.starts[:-1], lengths)
    borders = _pack(lengths, np.argsort(-lengths, kind="stable"), np.arange(lanes))
    places = (np.repeat(borders, lengths) + lanes * within).astype(np.uint32)
    positions, bits = places // lanes, 2.0 ** (places % lanes)

    def mask(chosen: Array) -> Array:
        return np.bincount(positions, bits * chosen).astype(np.uint64)

    inner, stalks = mask(size > 0), (size > 1) & (size == np.roll(size, 1) + 1)
    forks = np.flatnonzero((size > 1) & ~stalks & (size < within))
    forks = forks[np.argsort(places[forks])]
    subtrees = np.zeros(len(inner) * lanes, np.uint32)
    definers = np.full(len(labels), lanes, np.uint32)
    subtrees[places] = columns.subtree
    definers[columns.subtree[columns.defines]] = places[columns.defines]
    return _Stripes(
        *(inner, mask(size == 1), mask(stalks)),
        np.column_stack([places[forks], places[forks - size[forks]]]),
        *(subtrees, definers - np.uint32(lanes), labels.astype(np.uint32), definers[columns.roots]),
    )


@kernel
def _pack(lengths: Array, order: Array, ends: Array) -> Array:
    """Put each segment in turn in the shortest lane, and return the places where they start."""
    starts = np.empty(len(lengths), np.int64)
    for segment in order:
        shortest = 0
        for lane in range(len(ends)):
            shortest = lane if ends[lane] < ends[shortest] else shortest
        starts[segment] = ends[shortest]
        ends[shortest] += len(ends) * lengths[segment]
    return starts


@leaf
def _leaf_row(
    columns: _Stripes, space: Array, flat: Array, kept: np.uintp, ordered: np.uintp
) -> None:
    """Fill the row of a leaf, and keep ``H[i-1, j-|j|]`` for its ancestors."""
    for k in range(len(columns.forks)):
        flat[kept, columns.forks[k, 0]] = flat[0, columns.forks[k, 1]]
    corner = start = left = load_register(space, (0, 0))
    for j in range(space.shape[1]):
        start = where(columns.stalks[j], start, load_register(space, (kept, j)))
        start = where(columns.leaves[j], corner, start)
        store_register(space, (kept, j), start)
        corner = load_register(space, (0, j))
        best = max(corner, start + load_register(space, (ordered, j)))
        left = where(columns.inner[j], max(best, left), best)
        store_register(space, (0, j), left)


@leaf
def _row(columns: _Stripes, space: Array, kept: np.uintp, ordered: np.uintp) -> None:
    left = load_register(space, (0, 0))
    for j in range(space.shape[1]):
        match = load_register(space, (kept, j)) + load_register(space, (ordered, j))
        best = max(load_register(space, (0, j)), match)
        left = where(columns.inner[j], max(best, left), best)
        store_register(space, (0, j), left)


@kernel
def _sweep(
    rows: _Rows,
    columns: _Stripes,
    savings: Array,
    matched: Array,
    space: Array,
    flat: Array,
    cached: Array,
    out: Array,
    stop: Array,
) -> None:
    """Fill `out` with H of each pair of trees.

    `space`, and `flat` by places, hold the current row, then a kept row for each depth, then the
    rows of M for the subtrees that `cached` names. `matched` is M by subtrees.
    """
    for i in range(len(rows.size)):
        if stop[0]:
            return
        s = np.uintp(rows.subtree[i])
        if not s:
            for j in range(space.shape[1]):
                store_register(space, (0, j), 0)
            continue
        if rows.defines[i]:
            a = np.uintp(rows.labels[s])
            for t in range(len(columns.labels)):
                matched[s, t] = savings[a, columns.labels[t]] + flat[0, columns.children[t]]
        result = rows.results[s] if rows.defines[i] else -1
        if result < 0 and (i + 1 == len(rows.size) or not rows.size[i + 1]):
            continue  # no row reads a segment's last

        kept, slot = np.uintp(1 + rows.depth[i]), rows.subtree[i] % len(cached)
        ordered = np.uintp(len(space) - 1 - slot)
        if cached[slot] != s:
            cached[slot] = s
            for place in range(len(columns.subtrees)):
                flat[ordered, place] = matched[s, columns.subtrees[place]]
        if rows.size[i] == 1 and rows.depth[i]:  # at depth 0 the border's row of zeros is kept
            _leaf_row(columns, space, flat, kept, ordered)
        else:
            _row(columns, space, kept, ordered)
        for k in range(len(columns.roots) if result >= 0 else 0):
            out[result, k] = flat[0, columns.roots[k]]
