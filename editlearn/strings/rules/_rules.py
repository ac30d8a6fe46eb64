"""The edit distance with rules, swaps and costs by context, a column of the target at a time.

Both sides of the rules are numbered by tries that read backwards. For each source, the rules whose
source side ends at each row are listed once, by their target side. A column then walks the
target's trie, and visits only rules that apply.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core._table import EMPTY, Table, lookup
from ...runtime._arrays import Array
from ...runtime._jit import leaf, routine, scalar_kernel
from .._encoding import Strings

START, END = 1, 2


class Rules(NamedTuple):
    """Costs as these kernels take them. Rules are sorted by the node of their source side."""

    table: Table
    changes: Array  # as in `core._context`; it may have no rows
    swap: float
    sources: Table  # from a node and a code to the next node, or 0
    targets: Table
    starts: Array  # of the rules of each node of `sources`
    nodes: Array  # of each rule, in `targets`
    anchors: Array
    costs: Array
    longest: int  # the most target symbols in an edit


class UsableRules(NamedTuple):
    """The rules that a source could use, chained by the node of their target side."""

    heads: Array
    entries: Array  # the next entry, the rule, the row where it ends, and its rows


@leaf
def _price(r: Rules, a: int, y: Array, j: int) -> float:
    """Return the cost of turning a, which may be empty, into ``y[j]``."""
    b, size = y[j], len(r.changes)
    cost = lookup(r.table, a, b)
    if a >= size or b >= size:
        return cost
    before, after = y[j - 1] if j else EMPTY, y[j + 1] if j + 1 < len(y) else EMPTY
    cost += r.changes[a, b, before] if before < size else 0.0
    cost += r.changes[a, b, size + after] if after < size else 0.0
    cost += r.changes[a, b, 2 * size + j * (r.changes.shape[2] - 2 * size) // len(y)]
    return max(cost, 0.0)


@routine
def find_rules(r: Rules, x: Array, heads: Array) -> UsableRules:
    """List the rules of a source. Each chain runs from the first row to the last."""
    entries, count = np.empty((0, 4), np.int64), 0
    for filling in range(2):
        for i in range(len(x), -1, -1):
            node = rows = 0
            while True:
                for rule in range(r.starts[node], r.starts[node + 1]):
                    if (r.anchors[rule] & START and rows < i) or (
                        r.anchors[rule] & END and i < len(x)
                    ):
                        continue
                    if filling:
                        entries[count, 0], entries[count, 1] = heads[r.nodes[rule]], rule
                        entries[count, 2], entries[count, 3] = i, rows
                        heads[r.nodes[rule]] = count
                    count += 1
                rows += 1
                node = int(lookup(r.sources, node, x[i - rows])) if rows <= i else 0
                if not node:
                    break
        if not filling:
            entries, count = np.empty((count, 4), np.int64), 0
    return UsableRules(heads, entries)


@leaf
def _applies(r: Rules, rule: int, first: int, last: int, n: int) -> bool:
    return not ((r.anchors[rule] & START and first > 0) or (r.anchors[rule] & END and last < n))


@leaf
def _offer(d: Array, moves: Array, j: int, i: int, columns: int, rows: int, cost: float) -> None:
    """Try a last edit for a cell. `d` is a ring of columns; `moves` are kept if it has room."""
    ring = len(d) - 1
    value = d[(j - columns) & ring, i - rows] + cost
    if value < d[j & ring, i]:
        d[j & ring, i] = value
        if len(moves):
            moves[j, i, 0], moves[j, i, 1], moves[j, i, 2] = rows, columns, cost


@routine
def _fill(
    r: Rules, found: UsableRules, x: Array, y: Array, d: Array, moves: Array, free: int, stop: Array
) -> tuple[float, int]:
    """Return the distance, and the column where its alignment ends."""
    m, n, entries = len(x), len(y), found.entries
    best, end = np.inf, n
    for j in range(n + 1):
        if stop[0]:
            break
        column = d[j & (len(d) - 1)]
        for i in range(m + 1):
            column[i] = np.inf
        if j == 0 or free & START:
            column[0] = 0.0
        node = 0
        if j:
            insert = _price(r, EMPTY, y, j - 1)
            _offer(d, moves, j, 0, 1, 0, insert)
            for i in range(1, m + 1):
                _offer(d, moves, j, i, 1, 1, _price(r, x[i - 1], y, j - 1))
                _offer(d, moves, j, i, 1, 0, insert)
                if i > 1 and j > 1 and x[i - 1] == y[j - 2] != x[i - 2] == y[j - 1]:
                    _offer(d, moves, j, i, 2, 2, r.swap)
        for columns in range(1, min(j, r.longest) + 1):
            node = int(lookup(r.targets, node, y[j - columns]))
            if not node:
                break
            k = found.heads[node]
            while k >= 0:
                rule = entries[k, 1]
                if _applies(r, rule, j - columns, j, n):
                    _offer(d, moves, j, entries[k, 2], columns, entries[k, 3], r.costs[rule])
                k = entries[k, 0]
        k = found.heads[0]  # the rules that only delete
        for i in range(1, m + 1):
            _offer(d, moves, j, i, 0, 1, lookup(r.table, x[i - 1], EMPTY))
            while k >= 0 and entries[k, 2] == i:
                if _applies(r, entries[k, 1], j, j, n):
                    _offer(d, moves, j, i, 0, entries[k, 3], r.costs[entries[k, 1]])
                k = entries[k, 0]
        if (free & END or j == n) and column[m] < best:
            best, end = column[m], j
    return best, end


@routine
def _ring(r: Rules, rows: int) -> Array:
    size = 4
    while size <= r.longest:
        size *= 2
    return np.empty((size, rows + 1))


def _pair_steps(
    r: Rules, xs: Strings, ys: Strings, first: Array, second: Array, *_: object
) -> float:
    heights, widths = np.diff(xs.offsets)[first], np.diff(ys.offsets)[second]
    return float((heights + 1.0) @ (12.0 * widths + len(r.costs) ** 0.5))


@scalar_kernel(_pair_steps)
def distances(
    r: Rules, xs: Strings, ys: Strings, first: Array, second: Array, free: int, stop: Array
) -> Array:
    """Return the distance of each pair. It is quickest if pairs of one source stand together."""
    out, heads = np.empty(len(first)), np.full(len(r.targets.starts), -1)
    found, d, none = (
        UsableRules(heads, np.empty((0, 4), np.int64)),
        _ring(r, 0),
        np.empty((0, 0, 3)),
    )
    for k in range(len(first)):
        x = xs.codes[xs.offsets[first[k]] : xs.offsets[first[k] + 1]]
        if k == 0 or first[k] != first[k - 1]:
            for entry in range(len(found.entries)):
                heads[r.nodes[found.entries[entry, 1]]] = -1
            found, d = find_rules(r, x, heads), _ring(r, len(x))
        y = ys.codes[ys.offsets[second[k]] : ys.offsets[second[k] + 1]]
        out[k] = _fill(r, found, x, y, d, none, free, stop)[0]
    return out


@scalar_kernel(lambda r, x, y, *_: (len(x) + 1.0) * (12.0 * len(y) + len(r.costs) ** 0.5))
def trace(r: Rules, x: Array, y: Array, free: int, stop: Array) -> tuple[Array, int, int]:
    """Return the rows, columns and cost of each edit from the last, and the span of the target."""
    moves = np.zeros((len(y) + 1, len(x) + 1, 3))
    found = find_rules(r, x, np.full(len(r.targets.starts), -1))
    end = j = _fill(r, found, x, y, _ring(r, len(x)), moves, free, stop)[1]
    steps, count, i = np.empty((len(x) + len(y), 3)), 0, len(x)
    while i or (j and not free & START):
        rows, columns, cost = int(moves[j, i, 0]), int(moves[j, i, 1]), moves[j, i, 2]
        if rows == columns == 0:  # every way is forbidden, so any will do
            rows, columns = min(i, 1), min(j, 1)
            cost = (
                _price(r, x[i - 1] if i else EMPTY, y, j - 1)
                if j
                else lookup(r.table, x[i - 1], EMPTY)
            )
        steps[count, 0], steps[count, 1], steps[count, 2] = rows, columns, cost
        i, j, count = i - rows, j - columns, count + 1
    return steps[:count], j, end
